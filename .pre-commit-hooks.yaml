- id: sentinel
  name: Sentinel
  description: Stops a commit that adds a security finding of medium severity or worse.
  entry: sentinel audit --staged --no-fix --no-model --quiet
  args: [--fail-on=medium]
  language: golang
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
