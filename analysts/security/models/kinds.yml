# Kinds of data that several libraries yield.
kinds:
  - {name: stored, data: Stored data}
  - {name: typed, data: Typed input, doubt: Whoever types this already runs the program.}
  - {name: network, like: untrusted, data: Data from the network}
  - name: message
    like: untrusted
    data: A message
    doubt: The code does not show who can send the message.
    rules: command-injection argument-injection code-injection template-injection sql-injection unsafe-deserialization path-traversal
  - name: response
    like: untrusted
    data: Another host's answer
    doubt: It is dangerous only if that host, or the way to it, is hostile.
    rules: command-injection code-injection template-injection sql-injection unsafe-deserialization path-traversal archive-extraction
    sure: archive-extraction
  - name: tool-argument
    like: untrusted
    data: An argument that a model gives a tool
  - name: model-output
    like: untrusted
    data: A model's output
    rules: command-injection argument-injection code-injection template-injection sql-injection unsafe-deserialization path-traversal ssrf xss
  - {name: page-input, like: untrusted, data: A visitor's input}
  - name: public
    like: untrusted
    data: A caller's argument
    doubt: It is dangerous only if a user of this package passes outside data.
    rules: command-injection argument-injection code-injection template-injection sql-injection unsafe-deserialization path-traversal archive-extraction xss
  - name: untraced
    data: The value
    doubt: The code does not show where the value comes from.
    rules: command-injection argument-injection code-injection template-injection sql-injection unsafe-deserialization path-traversal archive-extraction xss
  - {name: written, data: A record's text, doubt: The code does not show that a stranger can write this field., rules: xss}
  - name: template-value
    data: What a template passes
    doubt: The code does not show that a stranger can write what the templates pass.
    rules: xss
