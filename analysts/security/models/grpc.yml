# gRPC. Its generated base classes have no common ancestor, so a method is known by its shape.
signatures:
  - {function: '[A-Z]\w*', parameters: "request(_iterator)?,_?context$", types: [<rpc>, <context>], kind: network}
sources:
  - {name: <rpc>, kind: network}
