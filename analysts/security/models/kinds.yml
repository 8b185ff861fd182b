# The kinds of data besides a request's.
kinds:
  - {name: stored, data: Stored data}
  - {name: typed, data: Typed input}
