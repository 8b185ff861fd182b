# web.py.
sources:
  - name: web.{input,data,cookies}
sinks:
  - {name: "web.{seeother,redirect,found,tempredirect}", rule: open-redirect}
  - {name: web.database.query, rule: sql-injection, args: 0 sql_query}
  - {name: "web.database.{select,update,delete}", rule: sql-injection, args: where order, form: fragments}
