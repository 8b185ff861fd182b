# aiohttp, Tornado, Bottle, CherryPy, Falcon, Pyramid, Sanic, web.py, http.server and GraphQL servers.
aliases:
  - name: >-
      aiohttp.web.{Request,BaseRequest,View.request} aiohttp.web_request.Request tornado.web.RequestHandler.request
      bottle.request cherrypy.request falcon.Request pyramid.request.Request sanic.{Request,request.Request} <info>.context
    type: <request>
  - {name: falcon.Response bottle.response, type: <response>}
  - {name: aiohttp.web.WebSocketResponse, type: <socket>}
  - {name: cherrypy.session, type: <session>}
  - name: >-
      http.server.{Simple,CGI}HTTPRequestHandler BaseHTTPServer.BaseHTTPRequestHandler SimpleHTTPServer.SimpleHTTPRequestHandler
    type: http.server.BaseHTTPRequestHandler
  - {name: tornado.websocket.WebSocketHandler, type: tornado.web.RequestHandler}
returns:
  - {name: "aiohttp_session.{get_session,new_session}", type: <session>}
sources:
  - name: >-
      tornado.web.RequestHandler.{get_argument,get_arguments,get_query_argument,get_query_arguments,get_body_argument}
      tornado.web.RequestHandler.{get_body_arguments,get_cookie,cookies,path_args,path_kwargs}
      http.server.BaseHTTPRequestHandler.{path,headers,rfile,requestline}
  - name: web.{input,data,cookies}
sinks:
  - {name: "web.{seeother,redirect,found,tempredirect}", rule: open-redirect}
  - {name: tornado.process.Subprocess, rule: command-injection, args: 0 args, form: argv}
  - {name: web.database.query, rule: sql-injection, args: 0 sql_query}
  - {name: "web.database.{select,update,delete}", rule: sql-injection, args: where order, form: fragments}
  - {name: "aiohttp.web.Response", rule: xss, args: text body, form: plain}
  - name: >-
      tornado.web.RequestHandler.{write,finish} http.server.BaseHTTPRequestHandler.wfile.write
      pyramid.response.Response sanic.{html,response.html} bottle.HTTPResponse
    rule: xss
    args: 0 body chunk
  - name: >-
      {aiohttp.web,pyramid.httpexceptions,falcon}.HTTP{Found,SeeOther,MovedPermanently,TemporaryRedirect,PermanentRedirect}
      tornado.web.RequestHandler.redirect bottle.redirect cherrypy.HTTPRedirect sanic.{redirect,response.redirect}
    rule: open-redirect
    args: 0 location url to
  - {name: "http.server.BaseHTTPRequestHandler.send_header tornado.web.RequestHandler.set_header", rule: open-redirect, args: "1", form: header}
  - {name: http.server.BaseHTTPRequestHandler.send_header, rule: header-injection, args: 0 1}
  - name: >-
      {aiohttp.web,pyramid.response}.FileResponse cherrypy.lib.static.serve_file sanic.{,response.}{file,file_stream}
      tornado.web.RequestHandler.{render,render_string}
    rule: path-traversal
    args: 0 path location template_name
  - {name: bottle.static_file, rule: path-traversal, args: 1 root}
  - {name: "tornado.template.Template bottle.{template,SimpleTemplate}", rule: template-injection}
sanitisers:
  - {name: tornado.escape.xhtml_escape bottle.html_escape, rules: xss}
  - {name: tornado.escape.url_escape, rules: xss ssrf open-redirect header-injection}
propagators:
  - {name: "tornado.escape.{json_decode,json_encode}", as: parsed}
  - {name: "tornado.escape.{utf8,to_unicode,native_str,url_unescape}", as: text}
effects:
  - {name: "bottle.{abort,redirect}", does: exit}
routers:
  - {name: "bottle.{,Bottle.}{route,get,post,put,patch,delete} cherrypy.expose", html: true}
  - name: >-
      aiohttp.web.{,RouteTableDef.}{get,post,put,patch,delete,route} pyramid.view.view_config
      sanic.{Sanic,Blueprint}.{route,get,post,put,patch,delete} strawberry.{field,mutation,subscription}
      ariadne.{Query,Mutation,Object,Subscription}Type.{field,set_field}
handlers:
  - {name: tornado.web.RequestHandler, methods: get|post|put|patch|delete|open|on_message}
  - {name: aiohttp.web.View, methods: get|post|put|patch|delete}
  - {name: http.server.BaseHTTPRequestHandler, methods: "do_[A-Z]+"}
