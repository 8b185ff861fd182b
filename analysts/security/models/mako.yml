# Mako, and the other engines whose templates hold Python.
sinks:
  - name: mako.template.Template chameleon.PageTemplate Cheetah.Template.Template genshi.template.{Markup,Text,NewText}Template
    rule: template-injection
    args: 0 text source
  - {name: mako.template.Template, rule: path-traversal, args: 1 filename}
