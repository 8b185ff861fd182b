# Sanic.
aliases:
  - {name: "sanic.{Request,request.Request}", type: <request>}
sinks:
  - {name: "sanic.{,response.}html", rule: xss, args: 0 body}
  - {name: "sanic.{,response.}redirect", rule: open-redirect, args: 0 to}
  - {name: "sanic.{,response.}{file,file_stream}", rule: path-traversal, args: 0 location}
routers:
  - name: sanic.{Sanic,Blueprint}.{route,get,post,put,patch,delete}
frameworks:
  - name: sanic
