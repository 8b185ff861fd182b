# Jinja and Django templates. A rule's hint is a Go regular expression that a
# file must match for semgrep to be started on it.
rules:
  - id: template-safe-request
    languages: [regex]
    severity: HIGH
    message: Data from the request is marked safe, so the template writes it into the page unescaped.
    metadata: {cwe: CWE-79, sentinel-hint: '\|\s*safe\b'}
    paths: &pages
      include: ["*.html", "*.htm", "*.HTML", "*.HTM", "*.xhtml", "*.html.j2", "*.html.jinja", "*.html.jinja2", "*.jinja", "*.jinja2"]
    patterns:
      - pattern-regex: &fromRequest '\{\{[^{}]*?\brequest\.(?:args|form|values|cookies|headers|GET|POST|COOKIES|META|query_params|path|url|full_path|get_full_path)\b[^{}]*?\|\s*safe\b[^{}]*\}\}'
      - pattern-not-regex: &escaped '\{\{[^{}]*?\|\s*(?:e|escape|force_escape|forceescape|escapejs|tojson|json_script|urlencode|int|float|length|bleach\w*|clean\w*|saniti[sz]e\w*|nh3)\b[^{}]*\}\}'
      - pattern-not-regex: &comments '(?s)\{#.*?#\}|\{%-?\s*(comment|raw|verbatim)\b.*?\{%-?\s*end\1\b'

  - id: template-safe-variable
    languages: [regex]
    severity: MEDIUM
    message: This value is marked safe, so the template does not escape it. If a user can influence it, they can run script in the page.
    metadata: {cwe: CWE-79, sentinel-hint: '\{\{[^{}]*\|\s*safe\b'}
    paths: *pages
    patterns:
      - pattern-regex: '\{\{-?\s*[A-Za-z_][^{}]*?\|\s*safe\b[^{}]*\}\}'
      - pattern-not-regex: *fromRequest
      - pattern-not-regex: *escaped
      - pattern-not-regex: *comments
      # A name for markup or a number, and what a function makes of nothing or of a literal.
      - pattern-not-regex: '\{\{-?\s*[\w.]*?(?<![^\W_])(?:(?:html|widgets?)(?![^\W_])|(?:js|css|svg|icon|qrcode|style|media|form|id|pk|pct|percent|count|limit|(?:base|static|action)_url)\s*\|)[^{}]*\}\}'
      - pattern-not-regex: '\{\{-?\s*\w+\(\s*(?:"[^"]*"|''[^'']*'')?\s*\)\s*\|\s*safe\b[^{}]*\}\}'
      # Translations, URLs that the application builds, and the markup that form libraries render themselves.
      - pattern-not-regex: '\{\{-?\s*(?:(?:_|gettext|url_for|\w*_url|super|caller)\(|\w*form\.\w+\s*\|\s*safe|field(?:set)?\.description|[\w.]*(?:help_text|\.label|\.as_(?:p|ul|table|div)|csrf_token)\b|\w*(?:form|field)\b[\w.]*\()[^{}]*\}\}'

  - id: template-autoescape-off
    languages: [regex]
    severity: MEDIUM
    message: Escaping is off in this block, so each value in it goes into the page as markup.
    metadata: {cwe: CWE-79, sentinel-hint: 'autoescape\s+(?:off|[fF]alse)'}
    paths:
      <<: *pages
      exclude: ["*email*", "*subject*"]
    patterns:
      - pattern-regex: '(?s)\{%-?\s*autoescape\s+(?:off|[fF]alse)\s*-?%\}(?=(?:(?!endautoescape).)*?\{\{(?![^{}]*\|\s*(?:e|escape|force_escape|tojson)\b))'
      - pattern-not-regex: *comments

  - id: template-unquoted-attribute
    languages: [regex]
    severity: MEDIUM
    message: This attribute has no quotes. Escaping leaves spaces alone, so the value can add an attribute such as onmouseover.
    metadata: {cwe: CWE-79, sentinel-hint: '\s[\w-]+=\{\{'}
    paths: *pages
    patterns:
      - pattern-regex: '<[A-Za-z][\w-]*(?:\s+[\w:@-]+(?:="[^"]*"|=''[^'']*''|=[^\s"''<>{]+)?(?=\s))*+\s+\K(?:value|title|alt|placeholder|name|class|id|href|src|action)=\{\{(?!\s*(?:loop|forloop)\.)(?![^{}]*\b(?:id|pk)\s*\}\})\s*[\w.]+(?:\[[^\]]*\]|\.get\([^()]*\))?\s*(?:\|\s*(?:e|escape|safe)\s*)?\}\}'
      - pattern-not-regex: *comments
