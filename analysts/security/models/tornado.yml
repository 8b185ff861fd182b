# Tornado, and the Jupyter server's handlers, which extend it.
aliases:
  - {name: tornado.web.RequestHandler.request, type: <request>}
  - name: >-
      tornado.websocket.WebSocketHandler tornado.web.StaticFileHandler jupyter_server.base.handlers.{API,Jupyter}Handler
      notebook.base.handlers.{API,IPython}Handler
    type: tornado.web.RequestHandler
sources:
  - name: >-
      tornado.web.RequestHandler.{get_argument,get_arguments,get_query_argument,get_query_arguments,get_body_argument}
      tornado.web.RequestHandler.{get_body_arguments,get_cookie,cookies,path_args,path_kwargs,get_json_body}
sinks:
  - {name: tornado.process.Subprocess, rule: command-injection, args: 0 args, form: argv}
  - {name: "tornado.web.RequestHandler.{write,finish}", rule: xss, args: 0 chunk}
  - {name: tornado.web.RequestHandler.redirect, rule: open-redirect, args: 0 url}
  - {name: tornado.web.RequestHandler.set_header, rule: open-redirect, args: "1", form: header}
  - {name: "tornado.web.RequestHandler.{render,render_string}", rule: path-traversal, args: 0 template_name}
  - {name: tornado.template.Template, rule: template-injection}
  - {name: "tornado.httpclient.{Async,}HTTPClient.fetch", rule: ssrf, args: 0 request}
sanitisers:
  - {name: tornado.escape.xhtml_escape, rules: xss}
  - {name: tornado.escape.url_escape, rules: xss ssrf open-redirect header-injection}
propagators:
  - {name: "tornado.escape.{json_decode,json_encode}", as: parsed}
  - {name: "tornado.escape.{utf8,to_unicode,native_str,url_unescape}", as: text}
  - {name: tornado.httpclient.HTTPRequest, args: 0 url, as: text}
handlers:
  - {name: tornado.web.RequestHandler, methods: get|post|put|patch|delete|open|on_message}
frameworks:
  - name: tornado
