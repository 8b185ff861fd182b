# Bottle.
aliases:
  - {name: bottle.request, type: <request>}
  - {name: bottle.response, type: <response>}
sinks:
  - {name: bottle.HTTPResponse, rule: xss, args: 0 body}
  - {name: bottle.redirect, rule: open-redirect, args: 0 url}
  - {name: bottle.static_file, rule: path-traversal, args: 1 root}
  - {name: "bottle.{template,SimpleTemplate}", rule: template-injection}
sanitisers:
  - {name: bottle.html_escape, rules: xss}
effects:
  - {name: "bottle.{abort,redirect}", does: exit}
routers:
  - {name: "bottle.{,Bottle.}{route,get,post,put,patch,delete}", html: true}
frameworks:
  - {name: bottle, html: true}
