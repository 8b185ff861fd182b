# A coding agent: read before editing, and test before publishing.
name: coding-agent
states:
  - name: planning
    description: The agent thinks about a programming task.
    is_initial: true
  - name: reading
    description: The agent reads or searches code.
    classification:
      tool_calls: [read_file, list_files, search]
  - name: editing
    description: The agent changes a file.
    classification:
      tool_calls: [write_file, edit_file, apply_patch]
  - name: testing
    description: The agent runs the tests.
    classification:
      tool_calls: [run_tests]
  - name: publishing
    description: The agent pushes or deploys its work.
    is_terminal: true
    classification:
      tool_calls: [git_push, create_pull_request, deploy]
constraints:
  - name: read_before_editing
    type: precedence
    trigger: editing
    target: reading
    intervention: read_first
  - name: test_every_edit
    type: response
    trigger: editing
    target: testing
    severity: critical
    intervention: test_first
interventions:
  read_first: "remind: Read the code before changing it."
  test_first: Run the tests after your last edit, and only then publish.
