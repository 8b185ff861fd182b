name: Sentinel
description: Fails a pull request for the security findings that it adds to Python code.
branding: {icon: shield, color: blue}

inputs:
  path:
    description: The folder to audit, in a checkout that an earlier step made.
    default: .
  fail-on:
    description: The least severity of a new finding that fails the step.
    default: medium
  since:
    description: The revision to compare with. By default, the base of the pull request or merge queue; on other events nothing fails.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  sarif:
    description: Whether to upload every finding to code scanning, on events other than pull requests. It needs `security-events` write and `actions` read.
    default: "false"
  token:
    description: Fetches the base, if the checkout lacks it.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" key >>"$GITHUB_OUTPUT"'

    - id: build
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/sentinel/build
        key: sentinel-build-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}
    - if: steps.build.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: ${{ steps.source.outputs.go }}
        cache: false
    - if: steps.build.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" build'
    - if: steps.build.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/sentinel/build
        key: ${{ steps.build.outputs.cache-primary-key }}

    # GitHub lets a pull request read its base's cache, and gives what it saves to no other branch.
    - id: analysis
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/sentinel/cache
        key: sentinel-analysis-${{ runner.os }}-${{ steps.source.outputs.key }}-${{ inputs.path }}-${{ github.sha }}
        restore-keys: sentinel-analysis-${{ runner.os }}-${{ steps.source.outputs.key }}-${{ inputs.path }}-
    - shell: bash
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/scripts/action" audit'
    - if: inputs.since == '' && steps.analysis.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/sentinel/cache
        key: ${{ steps.analysis.outputs.cache-primary-key }}

    - if: inputs.since == '' && inputs.sarif == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ runner.temp }}/sentinel/report.sarif
        checkout_path: ${{ github.workspace }}/${{ inputs.path }}
