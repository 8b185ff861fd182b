rules:
  - id: workflow-script-injection
    languages: [yaml]
    severity: HIGH
    message: >-
      GitHub pastes this expression into the script before it runs, and a stranger chooses its text.
      Pass it in through `env:` and quote the variable.
    metadata:
      cwe: CWE-78
      sentinel-hint: '\$\{\{[^}]*github\.(?:head_ref|event\.\S*\.(?:title|body|message|name|email|ref|label|head_branch|page_name|display_title)\b)'
    paths:
      include: ["**/.github/workflows/*.yml", "**/.github/workflows/*.yaml", "action.yml", "action.yaml"]
    patterns:
      - pattern-either:
          - pattern-inside: "run: ..."
          - pattern-inside: "script: ..."
      - pattern-regex: >-
          \$\{\{(?:[^}]*?(?:\|\||&&))?\s*(?:toJSON\(\s*)?github\.(?:head_ref|event\.(?:(?:issue|pull_request|discussion)\.(?:title|body)|(?:comment|review|review_comment)\.body|pull_request\.head\.(?:ref|label)|workflow_run\.(?:head_branch|display_title)|(?:workflow_run\.)?(?:head_commit|commits\S+?)\.(?:message|author\.(?:name|email))|pages\S+?\.page_name))\s*\)?\s*(?:\|\|[^}]*)?\}\}

  - id: workflow-runs-fork
    languages: [regex]
    severity: HIGH
    message: >-
      This workflow has the repository's secrets and a token that can write, yet it checks out a pull request's code
      and then runs commands. Use the `pull_request` trigger for anything that builds or tests that code.
    metadata: {cwe: CWE-829, sentinel-hint: 'pull_request_target'}
    paths:
      include: ["**/.github/workflows/*.yml", "**/.github/workflows/*.yaml"]
    pattern-regex: >-
      (?m)\A(?=[\s\S]*^[^#\n]*\bpull_request_target\b)[\s\S]*?^[ \t]+\Kref:.*(?:github\.event\.pull_request\.head\.(?:sha|ref)|github\.head_ref|refs/pull/).*?(?=\s*$[\s\S]*^[ \t-]*run:)
