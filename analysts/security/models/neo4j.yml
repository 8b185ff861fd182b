# Cypher, which is injected as SQL is.
sinks:
  - {name: "neo4j.{,Async}GraphDatabase.driver.{execute_query,session.run} py2neo.Graph.run", rule: sql-injection, args: 0 query}
