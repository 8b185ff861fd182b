# Flask and Quart.
aliases:
  - {name: "{flask,quart}.{request,Request} flask.globals.request", type: <request>}
  - {name: "{flask,quart}.session", type: <session>}
  - {name: "{flask,quart}.Markup", type: markupsafe.Markup}
returns:
  - {name: "{flask,quart}.{,Flask.,Quart.,current_app.}{make_response,response_class} {flask,quart}.Response", type: <response>}
sinks:
  - {name: "{flask,quart}.{,Flask.,Quart.,current_app.}make_response", rule: xss, form: returned}
  - {name: "{flask,quart}.{Response,Flask.response_class,current_app.response_class}", rule: xss, args: 0 response}
  - {name: "{flask,quart}.Response", rule: open-redirect, args: headers, form: headers}
  - {name: "{flask,quart}.redirect", rule: open-redirect, args: 0 location}
  - {name: "{flask,quart}.render_template_string flask.stream_template_string", rule: template-injection, args: 0 source}
  - {name: "{flask,quart}.{send_file,send_from_directory}", rule: path-traversal, args: 0 path_or_file filename_or_io directory}
  - {name: "{flask,quart}.render_template_string", rule: xss, args: "*", form: context}
  - {name: "{flask,quart}.{render,stream}_template flask.templating.render_template", rule: xss, template: 0 template_name_or_list, args: "**", form: page}
  - {name: "{flask,quart}.flash", rule: xss, template: flash, args: 0 message, form: response}
sanitisers:
  - {name: flask.safe_join, rules: path-traversal xss}
  - {name: "{flask,quart}.escape", rules: xss}
effects:
  - {name: "{flask,quart}.g", does: context}
  - {name: "{flask,quart}.g.{get,pop}", does: member}
  - {name: "{flask,quart}.abort", does: exit}
routers:
  - name: "{flask,quart}.{Flask,Quart,Blueprint}.{route,get,post,put,patch,delete,add_url_rule,errorhandler,app_errorhandler} flask_{admin,appbuilder}.expose"
    html: true
    from_path: true
  - {name: "{flask,quart}.{Flask.template_filter,Blueprint.app_template_filter}", kind: template-value}
handlers:
  - {name: "{flask,quart}.views.{View,MethodView}", methods: get|post|put|patch|delete|dispatch_request, html: true}
frameworks:
  - {name: flask quart, html: true}
  - name: flask_login flask_admin flask_appbuilder flask_security
