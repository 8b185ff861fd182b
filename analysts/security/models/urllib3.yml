# urllib3, and httplib2.
sinks:
  - {name: "urllib3.{,PoolManager.}request urllib3.PoolManager.urlopen", rule: ssrf, args: 1 url}
  - {name: httplib2.Http.request, rule: ssrf, args: 0 uri}
