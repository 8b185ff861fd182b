# CherryPy.
aliases:
  - {name: cherrypy.request, type: <request>}
  - {name: cherrypy.session, type: <session>}
sinks:
  - {name: cherrypy.HTTPRedirect, rule: open-redirect, args: 0 urls}
  - {name: "cherrypy.lib.static.{serve_file,serve_download}", rule: path-traversal, args: 0 path}
routers:
  - {name: cherrypy.expose, html: true}
frameworks:
  - {name: cherrypy, html: true}
