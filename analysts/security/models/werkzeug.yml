# Werkzeug, and itsdangerous, with which it signs.
aliases:
  - {name: "werkzeug.{Request,wrappers.Request}", type: <request>}
returns:
  - {name: "werkzeug.{,wrappers.}Response", type: <response>}
sinks:
  - {name: "werkzeug.{,wrappers.}Response", rule: xss, args: 0 response}
  - {name: werkzeug.utils.redirect, rule: open-redirect, args: 0 location}
  - {name: werkzeug.utils.send_file, rule: path-traversal, args: 0 path_or_file}
  - {name: werkzeug.utils.import_string, rule: code-injection, form: module}
  - {name: "*.save", rule: path-traversal, args: 0 dst, form: upload}
sanitisers:
  - {name: "werkzeug.{secure_filename,utils.secure_filename,utils.safe_join,security.safe_join}", rules: path-traversal xss}
  - {name: werkzeug.utils.escape, rules: xss}
  - name: itsdangerous.{,URLSafe}{,Timed}Serializer.loads # what the server has signed
effects:
  - {name: "werkzeug.datastructures.{Headers,MultiDict,ImmutableMultiDict}", does: dict}
  - {name: werkzeug.exceptions.abort, does: exit}
frameworks:
  - name: werkzeug
