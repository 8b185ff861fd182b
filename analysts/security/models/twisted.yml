# Twisted's web resources, protocols and processes, and Klein.
sources:
  - {name: "<twisted-request>.{args,content,path,uri,postpath,prepath,getHeader,getAllHeaders,getCookie,requestHeaders}"}
aliases:
  - {name: "twisted.web.{server,http}.Request", type: <twisted-request>}
sinks:
  - {name: <twisted-request>.write, rule: xss}
  - {name: "<twisted-request>.redirect twisted.web.util.{redirectTo,Redirect}", rule: open-redirect}
  - {name: "twisted.web.static.File twisted.python.filepath.FilePath", rule: path-traversal, args: 0 path}
  - {name: "twisted.internet.utils.getProcess{Output,Value,OutputAndValue}", rule: command-injection, args: 0 executable}
  - {name: "*.spawnProcess", rule: command-injection, args: 1 executable}
  - {name: "*.spawnProcess", rule: command-injection, args: 2 args, form: argv}
routers:
  - {name: klein.route, html: true}
handlers:
  - name: twisted.internet.protocol.{,Datagram}Protocol twisted.protocols.basic.{Line,LineOnly,Netstring,Int32String}Receiver
    methods: (data|datagram|line|rawData|string)Received
    kind: network
  - {name: "twisted.spread.pb.{Root,Referenceable,Avatar} twisted.web.xmlrpc.XMLRPC", methods: (remote|perspective|xmlrpc)_.*, kind: network}
signatures:
  - {function: "render_(GET|POST|PUT|PATCH|DELETE)", parameters: '\w+', types: [<twisted-request>], html: true}
