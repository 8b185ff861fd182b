# Pyramid.
aliases:
  - {name: pyramid.request.Request, type: <request>}
sinks:
  - {name: pyramid.response.Response, rule: xss, args: 0 body}
  - {name: "pyramid.httpexceptions.HTTP{Found,SeeOther,MovedPermanently,TemporaryRedirect,PermanentRedirect}", rule: open-redirect, args: 0 location}
  - {name: pyramid.response.FileResponse, rule: path-traversal, args: 0 path}
routers:
  - name: pyramid.view.view_config
frameworks:
  - name: pyramid
