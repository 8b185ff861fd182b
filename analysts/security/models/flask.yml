# Flask, Quart, Werkzeug and their common extensions.
aliases:
  - name: "{flask,quart}.{request,Request} flask.globals.request werkzeug.{Request,wrappers.Request}"
    type: <request>
  - name: "{flask,quart}.session"
    type: <session>
  - name: "{flask,quart}.Markup jinja2.Markup"
    type: markupsafe.Markup
returns:
  - name: "{flask,quart}.{,Flask.,Quart.,current_app.}{make_response,response_class} {flask,quart}.Response werkzeug.{,wrappers.}Response"
    type: <response>
sources:
  - name: >-
      flask_{restful,restx,restplus}.reqparse.RequestParser.parse_args flask_{restx,restplus}.{Api,Namespace}.{payload,parser.parse_args}
      wtforms.{String,TextArea,Text,Password,Hidden,Search,URL,Email}Field.data
      wtforms.fields.{String,TextArea,Text,Password,Hidden,Search,URL,Email}Field.data
    safe: mass-assignment lookup-injection
  - {name: "{wtforms,wtforms.fields,flask_wtf.file}.FileField.data", upload: true}
sinks:
  - {name: "{flask,quart}.{,Flask.,Quart.,current_app.}make_response", rule: xss, form: returned}
  - {name: "{flask,quart}.{Response,Flask.response_class,current_app.response_class} werkzeug.{,wrappers.}Response", rule: xss, args: 0 response}
  - {name: "{flask,quart}.redirect werkzeug.utils.redirect", rule: open-redirect, args: 0 location}
  - {name: "{flask,quart}.render_template_string flask.stream_template_string", rule: template-injection, args: 0 source}
  - {name: "{flask,quart}.{send_file,send_from_directory} werkzeug.utils.send_file", rule: path-traversal, args: 0 path_or_file filename_or_io directory}
  - {name: "{flask,quart}.render_template_string", rule: xss, args: "*", form: context}
  - {name: "*.save", rule: path-traversal, args: 0 dst, form: upload}
sanitisers:
  - {name: "werkzeug.{secure_filename,utils.secure_filename,utils.safe_join,security.safe_join} flask.safe_join", rules: path-traversal xss}
  - {name: "{flask,quart}.escape werkzeug.utils.escape", rules: xss}
  - name: itsdangerous.{,URLSafe}{,Timed}Serializer.loads # what the server has signed
effects:
  - {name: "{flask,quart}.g", does: context}
  - {name: "{flask,quart}.g.{get,pop}", does: member}
  - {name: "werkzeug.datastructures.{Headers,MultiDict,ImmutableMultiDict}", does: dict}
  - {name: "flask_{restful,restx,restplus}.reqparse.RequestParser.parse_args", does: arguments}
  - {name: "{flask,quart}.abort werkzeug.exceptions.abort flask_{restful,restx}.abort", does: exit}
routers:
  - {name: "{flask,quart}.{Flask,Quart,Blueprint}.{route,get,post,put,patch,delete,add_url_rule}", html: true, from_path: true}
  - {name: "{flask,quart}.{Flask,Quart,Blueprint}.{errorhandler,app_errorhandler}", html: true, from_path: true}
  - name: flask_socketio.SocketIO.{on,event} socketio.{Server,AsyncServer}.{on,event}
handlers:
  - {name: "{flask,quart}.views.{View,MethodView}", methods: get|post|put|patch|delete|dispatch_request, html: true}
  - {name: "flask_{restful,restx,restplus}.Resource", methods: get|post|put|patch|delete}
