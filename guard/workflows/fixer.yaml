# The fixer may read, and answers with a patch, or with its review of one.
name: fixer
states:
  - name: briefed
    is_initial: true
    transitions: [reading, patching]
  - name: reading
    transitions: [patching]
    classification:
      tool_calls: [list_files, read_file, search, callers]
  - name: patching
    is_terminal: true
    transitions: [reading]
    classification:
      tool_calls: [patch, review]
  - name: out_of_bounds
    is_error: true
    classification:
      tool_calls: ["*"]
constraints:
  - name: allowed_tools
    description: the fixer called a tool that it does not have
    type: never
    target: out_of_bounds
    severity: critical
  - name: one_patch_at_a_time
    description: the fixer made another call before it knew what came of its patch
    type: alone
    target: patching
    severity: critical
