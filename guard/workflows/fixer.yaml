# The fixer answers with a patch, and with another only once the first has been sent back.
name: fixer
states:
  - name: briefed
    is_initial: true
    transitions: [patching]
  - name: patching
    is_terminal: true
    classification:
      tool_calls: [patch]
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
