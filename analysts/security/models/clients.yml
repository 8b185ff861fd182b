# Libraries that connect to other hosts.
aliases:
  - {name: requests.session requests.sessions.Session, type: requests.Session}
  - {name: httpx.AsyncClient, type: httpx.Client}
  - {name: "urllib2.urlopen urllib.urlopen six.moves.urllib.request.urlopen", type: urllib.request.urlopen}
  - {name: urllib2.Request, type: urllib.request.Request}
  - {name: "http.client.HTTPSConnection httplib.HTTP{,S}Connection", type: http.client.HTTPConnection}
sinks:
  - name: >-
      {requests,requests.Session,httpx,httpx.Client,aiohttp.ClientSession}.{get,post,put,patch,delete,head,options}
      urllib.request.{urlopen,urlretrieve,build_opener.open} urllib.urlretrieve tornado.httpclient.{Async,}HTTPClient.fetch
      httplib2.Http.request aiohttp.ClientSession.ws_connect
    rule: ssrf
    args: 0 url request
  - {name: httpx.Client aiohttp.ClientSession, rule: ssrf, args: base_url}
  - name: >-
      {requests,requests.Session,httpx,httpx.Client,aiohttp,aiohttp.ClientSession,urllib3,urllib3.PoolManager}.request
      {httpx,httpx.Client}.stream requests.Request urllib3.PoolManager.urlopen http.client.HTTPConnection.{request,putrequest}
    rule: ssrf
    args: 1 url
  - {name: "http.client.HTTPConnection ftplib.FTP smtplib.SMTP{,_SSL} telnetlib.Telnet socket.{create_connection,socket.connect}", rule: ssrf, args: 0 host}
  - {name: "paramiko.SSHClient.exec_command *.exec_command", rule: command-injection, args: 0 command}
propagators:
  - {name: urllib.request.Request tornado.httpclient.HTTPRequest, args: 0 url, as: text}
effects:
  - {name: "{requests,requests.Session,httpx,httpx.Client}.{get,post} urllib.request.urlopen", does: fetch}
  - {name: requests.structures.CaseInsensitiveDict, does: dict}
