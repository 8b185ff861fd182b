# ZeroMQ. A socket's recv_pyobj is pickle.loads of whatever arrives.
aliases:
  - {name: "zmq.asyncio.Context zmq.Context.instance", type: zmq.Context}
sources:
  - {name: "zmq.Context.socket.{recv,recv_string,recv_json,recv_multipart} *.{recv_multipart,recv_string,recv_json}", kind: network}
sinks:
  - {name: "{zmq.Context.socket,*}.recv_pyobj", rule: unsafe-deserialization, args: self}
