# pandas.
returns:
  - {name: "pandas.read_{csv,excel,json,parquet,sql,sql_query}", type: pandas.DataFrame}
sinks:
  - {name: "pandas.{read_sql,read_sql_query}", rule: sql-injection, args: 0 sql}
  - {name: "pandas.read_{pickle,hdf}", rule: unsafe-deserialization, args: 0 filepath_or_buffer path_or_buf}
  - {name: "pandas.{,DataFrame.}eval pandas.DataFrame.query", rule: code-injection, args: 0 expr}
  - {name: "pandas.read_{csv,excel,parquet} pandas.DataFrame.to_{csv,excel,json,parquet,pickle}", rule: path-traversal, form: path-or-file}
  - {name: "*.{query,eval}", rule: code-injection, args: 0 expr, form: if-frame}
