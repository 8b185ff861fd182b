# The quality agent reads, and then reports. It may report at once, since its prompt
# holds the code, and may read again after a report that was sent back. A report comes
# in a later reply than the reading that it rests on, or it could not have seen the results.
name: quality
states:
  - name: briefed
    is_initial: true
    transitions: [reading, reporting]
  - name: reading
    transitions: [reporting]
    classification:
      tool_calls: [list_files, read_file, search, callers]
  - name: reporting
    is_terminal: true
    transitions: [reading]
    classification:
      tool_calls: [report]
  - name: out_of_bounds
    is_error: true
    classification:
      tool_calls: ["*"]
constraints:
  - name: allowed_tools
    description: the quality agent called a tool that it does not have
    type: never
    target: out_of_bounds
    severity: critical
  - name: results_before_report
    description: the quality agent reported beside other calls, before it had their results
    type: alone
    target: reporting
    severity: critical
