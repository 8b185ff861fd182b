rules:
  - id: docker-runs-download
    languages: [regex]
    severity: MEDIUM
    message: The build runs a script that it fetches over plain HTTP, so anyone on the path decides what goes into the image.
    metadata: {cwe: CWE-494, sentinel-hint: '(?:curl|wget)\s[^|]*http://'}
    paths: &dockerfiles
      include: ["Dockerfile", "Dockerfile.*", "Dockerfile-*", "*.Dockerfile", "*.dockerfile", "dockerfile", "Containerfile"]
    patterns:
      - pattern-regex: '\b(?:curl|wget)\s(?:[^|&;\n\\]|\\\r?\n)*?http://(?!localhost|127\.)(?:[^|&;\n\\]|\\\r?\n)+\|(?:\s|\\)*(?:sudo\s+(?:-\w+\s+)*)?(?:ba|z|da)?(?:sh|python[\d.]*)\b'
      - pattern-not-regex: &comment '(?m)^[ \t]*#.*$'

  - id: docker-unverified-tls
    languages: [regex]
    severity: MEDIUM
    message: The build turns off certificate checks for a download, so anyone on the path can replace what it fetches.
    metadata: {cwe: CWE-295, sentinel-hint: '--insecure|curl\s(?:.*\s)?-[a-zA-Z]*k|--no-check-certificate|PYTHONHTTPSVERIFY|GIT_SSL_NO_VERIFY'}
    paths: *dockerfiles
    patterns:
      - pattern-either:
          - pattern-regex: '\bcurl(?:[ \t][^|&;\n]*?)?[ \t](?:--insecure|-[fsSLO]*k[fsSLOo]*)(?=\s)'
          - pattern-regex: '\bwget[ \t][^|&;\n]*?--no-check-certificate'
          - pattern-regex: '\bPYTHONHTTPSVERIFY[= ]"?0|\bGIT_SSL_NO_VERIFY[= ]"?(?:1|true)'
      - pattern-not-regex: *comment

  - id: docker-debugger
    languages: [regex]
    severity: HIGH
    message: The image starts Flask in debug mode, whose debugger runs code for whoever can reach it.
    metadata: {cwe: CWE-489, sentinel-hint: 'FLASK_DEBUG|--debug'}
    paths:
      <<: *dockerfiles
      exclude: ["*dev*", "*local*", "*test*", "*debug*"]
    patterns:
      # Only the last stage is shipped.
      - pattern-regex: '(?m)^[ \t]*(?:(?i:ENV)\s(?:.*\\\r?\n)*.*?\bFLASK_DEBUG[= ]"?(?:1|[Tt]rue)|(?i:CMD|ENTRYPOINT)\s.*\bflask\b.*--debug\b)(?![\s\S]*^[ \t]*(?i:FROM)\s)'
      - pattern-not-regex: *comment

  - id: docker-ends-as-root
    languages: [regex]
    severity: LOW
    message: The image's last USER is root, so a flaw in the application gives an attacker root in the container.
    metadata: {cwe: CWE-250, sentinel-hint: '(?i)USER\s+(?:root|0)\b'}
    paths: *dockerfiles
    pattern-regex: '(?im)^[ \t]*USER[ \t]+(?:root|0)(?=[:\s]|\z)(?![\s\S]*^[ \t]*(?:USER|FROM)\s)'
