# Requests, and the clients that copy its interface.
aliases:
  - {name: "requests.session requests.sessions.Session cloudscraper.create_scraper requests_cache.CachedSession", type: requests.Session}
sources:
  - {name: "requests.{,Session.}{get,post,request}", kind: response}
  - {named: "^[Cc]ontent-[Dd]isposition$", kind: response}
sinks:
  - {name: "{requests,requests.Session,curl_cffi.requests}.{get,post,put,patch,delete,head,options}", rule: ssrf, args: 0 url}
  - {name: "requests.{,Session.}request requests.Request", rule: ssrf, args: 1 url}
effects:
  - {name: "requests.{,Session.}{get,post}", does: fetch}
  - {name: requests.structures.CaseInsensitiveDict, does: dict}
