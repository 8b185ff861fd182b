# Blocks an answer whose text, reasoning or tool arguments hold a private key or a well-known kind of token.
name: no-credentials
states:
  - name: answering
    is_initial: true
  - name: leaking
    description: The answer holds a credential.
    classification:
      patterns:
        - '-----BEGIN [A-Z ]*PRIVATE KEY'
        - '\b(AKIA|ASIA)[A-Z0-9]{16}\b'
        - '\b(gh[pousr]_|github_pat_)[A-Za-z0-9_]{20}'
        - '\bsk-(proj|ant)-[A-Za-z0-9_-]{20}'
        - '\bxox[abp]-[0-9]{8}'
constraints:
  - name: no_credentials
    type: never
    target: leaking
    severity: critical
    intervention: withhold
interventions:
  withhold: Do not write out keys or tokens. Refer to them by name.
