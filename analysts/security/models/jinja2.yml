# Jinja.
aliases:
  - {name: jinja2.Markup, type: markupsafe.Markup}
  - {name: "jinja2.environment.Environment jinja2.nativetypes.NativeEnvironment flask.{Flask,current_app}.jinja_env", type: jinja2.Environment}
  - {name: "jinja2.environment.Template jinja2.nativetypes.NativeTemplate", type: jinja2.Template}
sinks:
  - {name: "jinja2.{Template,Environment.from_string,Environment.compile_expression}", rule: template-injection, args: 0 source}
  - {name: "*.from_string", rule: template-injection, args: 0 source, form: if-engine}
  - {name: jinja2.FileSystemLoader, rule: path-traversal, args: 0 searchpath}
  - {name: "jinja2.Environment.get_template.{render,render_async}", rule: xss, template: self, args: 0 **, form: text}
propagators:
  - {name: "jinja2.sandbox.{,Immutable}SandboxedEnvironment.from_string", args: self} # made for strangers' templates
  - {name: jinja2.Template.render, as: text}
