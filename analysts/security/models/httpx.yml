# HTTPX.
aliases:
  - {name: httpx.AsyncClient, type: httpx.Client}
sources:
  - {name: "httpx.{,Client.}{get,post,request,stream}", kind: response}
sinks:
  - {name: "httpx.{,Client.}{get,post,put,patch,delete,head,options}", rule: ssrf, args: 0 url}
  - {name: httpx.Client, rule: ssrf, args: base_url}
  - {name: "httpx.{,Client.}{request,stream}", rule: ssrf, args: 1 url}
effects:
  - {name: "httpx.{,Client.}{get,post}", does: fetch}
