# Copy to .github/workflows/sentinel.yml, and set the repository variables SENTINEL_REPOSITORY
# (the owner/name that you get Sentinel from) and SENTINEL_COMMIT (the commit that you have reviewed).
name: Sentinel
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          path: project
          fetch-depth: 2 # a pull request's merge commit, and its base
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.SENTINEL_REPOSITORY }}
          ref: ${{ vars.SENTINEL_COMMIT }}
          path: sentinel
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: sentinel/go.mod
          cache-dependency-path: sentinel/go.sum
      - run: go install ./cmd/sentinel
        working-directory: sentinel

      # Code scanning gets every finding: it would close the ones that a report left out.
      - name: Audit
        run: sentinel audit project --no-fix --format sarif --output sentinel.sarif || test $? = 3
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: sentinel.sarif
          checkout_path: ${{ github.workspace }}/project

      - name: Fail on new findings
        if: github.event_name == 'pull_request'
        run: sentinel audit project --no-fix --since HEAD^1 --fail-on medium
