# The standard library's URLs and clients.
aliases:
  - {name: "urlparse six.moves.urllib.parse", type: urllib.parse}
  - {name: "urllib2.urlopen urllib.urlopen six.moves.urllib.request.urlopen", type: urllib.request.urlopen}
  - {name: urllib2.Request, type: urllib.request.Request}
  - {name: "http.client.HTTPSConnection httplib.HTTP{,S}Connection", type: http.client.HTTPConnection}
sources:
  - {name: "urllib.request.{urlopen,urlretrieve,build_opener.open} http.client.HTTPConnection.getresponse", kind: response}
sinks:
  - {name: "urllib.request.{urlopen,urlretrieve,build_opener.open} urllib.urlretrieve", rule: ssrf, args: 0 url}
  - {name: "urllib.request.urlretrieve urllib.urlretrieve", rule: path-traversal, args: 1 filename}
  - {name: "http.client.HTTPConnection.{request,putrequest}", rule: ssrf, args: 1 url}
  - {name: "http.client.HTTPConnection ftplib.FTP smtplib.SMTP{,_SSL} telnetlib.Telnet", rule: ssrf, args: 0 host}
sanitisers:
  - {name: "urllib.{parse.,}{quote,quote_plus,urlencode}", rules: xss header-injection open-redirect command-injection}
propagators:
  - {name: "urllib.parse.{urlparse,urlsplit,urlunparse,urlunsplit,urldefrag} http.cookies.SimpleCookie cgi.parse_header"}
  - {name: urllib.parse.urljoin, as: url}
  - {name: "urllib.{parse.,}{unquote,unquote_plus} urllib.parse.unquote_to_bytes urllib.request.url2pathname {urllib.parse,cgi}.{parse_qs,parse_qsl}", as: decoded}
  - {name: urllib.request.Request, args: 0 url, as: text}
effects:
  - {name: urllib.request.urlopen, does: fetch}
