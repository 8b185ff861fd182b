# The drivers that follow the DB-API, and what their wrappers commonly call their methods.
returns:
  - name: >-
      {sqlite3,aiosqlite,psycopg,psycopg2,pymysql,MySQLdb,mysql.connector,mariadb,pyodbc,pymssql,cx_Oracle,oracledb,duckdb,aiopg,aiomysql}.connect
      {asyncpg,snowflake.connector,trino.dbapi,pg8000}.connect
    type: .Connection
  - name: >-
      {sqlite3,aiosqlite,psycopg,psycopg2,pymysql,MySQLdb,mysql,mariadb,pyodbc,pymssql,cx_Oracle,oracledb,duckdb,aiopg,aiomysql}.Connection.cursor
      {snowflake,trino,pg8000}.Connection.cursor
    type: .Cursor
sources:
  - {name: "*.{fetchone,fetchall,fetchmany}", kind: stored}
sinks:
  - {name: <handed-out>, rule: sql-injection, form: if-clause}
  - name: >-
      {sqlite3,aiosqlite,psycopg,psycopg2,pymysql,MySQLdb,mysql,mariadb,pyodbc,pymssql,cx_Oracle,oracledb,duckdb,aiopg,aiomysql}.{Connection,Cursor}.{execute,executemany,executescript}
      {snowflake,trino,pg8000}.Cursor.execute asyncpg.Connection.{execute,executemany,fetch,fetchrow,fetchval}
      duckdb.{,Connection.}{sql,query} duckdb.execute {psycopg,psycopg2}.sql.SQL psycopg.Cursor.copy
      clickhouse_driver.Client.{execute,execute_iter} clickhouse_connect.get_client.{query,command} google.cloud.bigquery.Client.query
      *.{executescript,executemany,execute_sql,copy_expert}
    rule: sql-injection
    args: 0 sql query operation statement
  - {name: "*.execute", rule: sql-injection, args: 0 sql query operation statement, form: if-handle}
  - name: "*.{query,text,fetch,fetchrow,fetchval,fetch_all,fetch_one,execute_query,execute_query_dict,exec,sql,execute_statement,execute_raw,run_query,run_sql,raw_sql,query_df}"
    rule: sql-injection
    args: 0 sql query statement
    form: if-sql
  - {name: "{sqlite3,aiosqlite,duckdb}.connect", rule: path-traversal, args: 0 database}
propagators:
  - {name: "*.text", args: self} # a response has a method of that name too
sanitisers:
  - {name: "{pymysql,MySQLdb,pymysql.converters,*}.escape_string *.mogrify {psycopg,psycopg2}.sql.{Identifier,Literal} psycopg2.extensions.quote_ident", rules: sql-injection}
