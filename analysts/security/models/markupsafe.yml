# MarkupSafe, cleaners of HTML, and Markdown, which lets HTML through.
sinks:
  - {name: markupsafe.Markup, rule: xss, form: markup}
sanitisers:
  - {name: "{markupsafe,markupsafe.Markup,jinja2}.escape {bleach,nh3}.clean bleach.{,sanitizer.}Cleaner.clean", rules: xss}
propagators:
  - {name: "{markdown,markdown2}.markdown mistune.html", args: "0", as: text}
