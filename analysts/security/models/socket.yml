# The standard library's sockets and servers.
aliases:
  - name: "SocketServer.BaseRequestHandler {socketserver,SocketServer}.{Stream,Datagram}RequestHandler"
    type: socketserver.BaseRequestHandler
  - name: "http.server.{Simple,CGI}HTTPRequestHandler BaseHTTPServer.BaseHTTPRequestHandler SimpleHTTPServer.SimpleHTTPRequestHandler"
    type: http.server.BaseHTTPRequestHandler
returns:
  - {name: "socket.create_{connection,server}", type: socket.socket}
sources:
  - name: >-
      socket.socket.{accept,recv,recvfrom,makefile} socketserver.BaseRequestHandler.{request,rfile} *.{recvfrom,sock_recv}
      asyncio.StreamReader.{read,readline,readexactly,readuntil} *.{readexactly,readuntil}
    kind: network
  - {name: "*.recv", kind: message}
  - {name: "http.server.BaseHTTPRequestHandler.{path,headers,rfile,requestline} cgi.{FieldStorage,parse}"}
sinks:
  - {name: "socket.{create_connection,socket.connect}", rule: ssrf, args: 0 address}
  - {name: http.server.BaseHTTPRequestHandler.wfile.write, rule: xss}
  - {name: http.server.BaseHTTPRequestHandler.send_header, rule: open-redirect, args: "1", form: header}
  - {name: http.server.BaseHTTPRequestHandler.send_header, rule: header-injection, args: 0 1}
routers:
  - {name: "xmlrpc.server.SimpleXMLRPCServer.register_function", kind: network}
  - {name: "xmlrpc.server.SimpleXMLRPCServer.register_instance zerorpc.Server", kind: network, objects: true}
handlers:
  - {name: http.server.BaseHTTPRequestHandler, methods: "do_[A-Z]+"}
  - {name: "asyncio.{,Datagram}Protocol", methods: data_received|datagram_received, kind: network}
