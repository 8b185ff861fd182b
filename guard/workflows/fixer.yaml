# The fixer answers with a patch, and with another if the first fails validation.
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
