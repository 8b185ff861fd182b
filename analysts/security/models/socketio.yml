# Socket.IO, and the websockets package.
aliases:
  - {name: "websockets.{WebSocketServerProtocol,ServerConnection,asyncio.server.ServerConnection}", type: <socket>}
routers:
  - name: "flask_socketio.SocketIO.{on,event,on_event} socketio.{Server,AsyncServer}.{on,event}"
  - {name: "websockets.{,server.,asyncio.server.,sync.server.}serve", kind: network}
handlers:
  - {name: "flask_socketio.Namespace socketio.{,Async}Namespace", methods: on_.*}
signatures:
  - {function: .*, parameters: "sid,(data|message|msg|payload)", types: [<sid>]}
