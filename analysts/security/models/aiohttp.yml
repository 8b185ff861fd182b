# aiohttp's server and client.
aliases:
  - {name: "aiohttp.web.{Request,BaseRequest,View.request} aiohttp.web_request.Request", type: <request>}
  - {name: aiohttp.web.WebSocketResponse, type: <socket>}
returns:
  - {name: "aiohttp_session.{get_session,new_session}", type: <session>}
sources:
  - {name: "aiohttp.ClientSession.{get,post,request}", kind: response}
sinks:
  - {name: aiohttp.web.Response, rule: xss, args: text body, form: plain}
  - {name: aiohttp.web.Response, rule: open-redirect, args: headers, form: headers}
  - {name: "aiohttp.web.HTTP{Found,SeeOther,MovedPermanently,TemporaryRedirect,PermanentRedirect}", rule: open-redirect, args: 0 location}
  - {name: aiohttp.web.FileResponse, rule: path-traversal, args: 0 path}
  - {name: "aiohttp.ClientSession.{get,post,put,patch,delete,head,options,ws_connect}", rule: ssrf, args: 0 url}
  - {name: aiohttp.ClientSession, rule: ssrf, args: base_url}
  - {name: "aiohttp.{,ClientSession.}request", rule: ssrf, args: 1 url}
  - {name: "aiohttp_jinja2.render_template{,_async}", rule: xss, template: 0 template_name, args: 2 context, form: response}
routers:
  - name: aiohttp.web.{,RouteTableDef.}{get,post,put,patch,delete,route}
handlers:
  - {name: aiohttp.web.View, methods: get|post|put|patch|delete}
frameworks:
  - name: aiohttp aiohttp_jinja2
