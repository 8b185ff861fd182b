# Peewee.
sinks:
  - {name: peewee.SQL, rule: sql-injection, args: 0 sql}
  - {name: peewee.Model, rule: mass-assignment, args: "**"}
