# Copy to .github/workflows/sentinel.yml. For OWNER/sentinel write where you get Sentinel from,
# and for COMMIT the commit of it that you have reviewed.
name: Sentinel
on:
  pull_request:
  merge_group:
  push:
    branches: [main] # keeps the caches warm, and feeds code scanning

permissions:
  contents: read
  actions: read # the upload to code scanning needs it on a private repository
  security-events: write

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/sentinel@COMMIT
        with:
          sarif: true
