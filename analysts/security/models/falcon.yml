# Falcon.
aliases:
  - {name: falcon.Request, type: <request>}
  - {name: falcon.Response, type: <response>}
sinks:
  - {name: "falcon.HTTP{Found,SeeOther,MovedPermanently,TemporaryRedirect,PermanentRedirect}", rule: open-redirect, args: 0 location}
signatures:
  - {function: "on_(get|post|put|patch|delete)(_.*)?", parameters: 'req(uest)?,res\w*', types: [<request>, <response>]}
frameworks:
  - name: falcon
