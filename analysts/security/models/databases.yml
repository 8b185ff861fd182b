# The DB-API drivers, SQLAlchemy, MongoDB and LDAP.
aliases:
  - {name: "sqlalchemy.sql.{text,expression.text}", type: sqlalchemy.text}
  - {name: "sqlalchemy.sql.{,expression.}literal_column", type: sqlalchemy.literal_column}
  - {name: "flask_sqlalchemy.SQLAlchemy.session sqlalchemy.ext.asyncio.AsyncSession sqlmodel.Session", type: sqlalchemy.orm.Session}
  - {name: flask_sqlalchemy.SQLAlchemy.engine, type: sqlalchemy.Engine}
  - {name: "pymongo.MongoClient.*.* motor.motor_asyncio.AsyncIOMotorClient.*.* flask_pymongo.PyMongo.db.*", type: pymongo.Collection}
returns:
  - name: >-
      {sqlite3,aiosqlite,psycopg,psycopg2,pymysql,MySQLdb,mysql.connector,mariadb,pyodbc,pymssql,cx_Oracle,oracledb,duckdb,aiopg,aiomysql,asyncpg}.connect
      sqlalchemy.Engine.{connect,begin}
    type: .Connection
  - name: >-
      {sqlite3,aiosqlite,psycopg,psycopg2,pymysql,MySQLdb,mysql,mariadb,pyodbc,pymssql,cx_Oracle,oracledb,duckdb,aiopg,aiomysql}.Connection.cursor
    type: .Cursor
  - {name: sqlalchemy.create_engine sqlalchemy.ext.asyncio.create_async_engine, type: .Engine}
  - {name: "sqlalchemy.orm.{sessionmaker,scoped_session}", type: sqlalchemy.orm.Session}
  - {name: ldap.initialize, type: ldap.LDAPObject}
sources:
  - {name: "*.{fetchone,fetchall,fetchmany} flask_sqlalchemy.SQLAlchemy.Model.query *.objects", kind: stored}
sinks:
  - name: >-
      {sqlite3,aiosqlite,psycopg,psycopg2,pymysql,MySQLdb,mysql,mariadb,pyodbc,pymssql,cx_Oracle,oracledb,duckdb,aiopg,aiomysql}.{Connection,Cursor}.{execute,executemany,executescript}
      asyncpg.Connection.{execute,executemany,fetch,fetchrow,fetchval}
      sqlalchemy.{Engine,Connection,orm.Session}.{execute,exec_driver_sql} sqlalchemy.{text,literal_column,DDL} flask_sqlalchemy.SQLAlchemy.text
      {psycopg,psycopg2}.sql.SQL peewee.SQL pandas.{read_sql,read_sql_query} *.{executescript,executemany,execute_sql,exec_driver_sql}
      psycopg.Cursor.copy *.{copy_expert,prefix_with,suffix_with}
    rule: sql-injection
    args: 0 sql query operation statement text
  - {name: "*.execute", rule: sql-injection, args: 0 sql query operation statement, form: if-handle}
  - name: "*.{query,text,fetch,fetchrow,fetchval,fetch_all,fetch_one,execute_query,execute_query_dict,from_statement,exec,sql}"
    rule: sql-injection
    args: 0 sql query
    form: if-sql
  - {name: "*.{filter,having}", rule: sql-injection, form: if-condition}
  - {name: "*.filter_by", rule: lookup-injection, args: "**"}
  - {name: "{sqlite3,aiosqlite}.connect", rule: path-traversal, args: 0 database}
  - name: pymongo.Collection.{find,find_one,find_one_and_update,find_one_and_replace,find_one_and_delete,replace_one,update_one,update_many,delete_one,delete_many,count_documents,aggregate}
    rule: nosql-injection
    args: 0 filter
  - name: "*.{find,find_one,find_one_and_update,find_one_and_replace,find_one_and_delete,replace_one,update_one,update_many,delete_one,delete_many,count_documents}"
    rule: nosql-injection
    args: 0 filter
    form: if-mapping
  - {name: "{pymongo.Collection,*}.distinct", rule: nosql-injection, args: 1 filter, form: if-mapping}
  - {name: "*.aggregate", rule: nosql-injection, args: 0 pipeline, form: if-mapping}
  - {name: "{pymongo.Collection,*}.{update_one,update_many,find_one_and_update}", rule: mass-assignment, args: 1 update, form: set}
  - {name: "redis.{Redis,StrictRedis}.eval", rule: code-injection, args: 0 script}
  - {name: "{pymongo.Collection,*}.{find,find_one,count_documents}", rule: regex-injection, args: 0 filter, form: filter}
  - {name: "*.objects", rule: nosql-injection, args: __raw__}
  - {name: flask_sqlalchemy.SQLAlchemy.Model sqlalchemy.orm.DeclarativeBase mongoengine.Document peewee.Model, rule: mass-assignment, args: "**"}
  - {name: "sqlalchemy.{orm,ext.declarative}.declarative_base", rule: mass-assignment, args: "**"}
  - {name: ldap3.Connection.search, rule: ldap-injection, args: 0 1 search_base search_filter}
  - {name: "{ldap.LDAPObject,*}.{search_s,search_st,search_ext_s} ldap.LDAPObject.search", rule: ldap-injection, args: 0 2 base filterstr}
sanitisers:
  - {name: "{pymysql,MySQLdb,pymysql.converters,*}.escape_string *.mogrify", rules: sql-injection}
  - name: ldap3.utils.{conv.escape_filter_chars,dn.escape_rdn} ldap.{filter.escape_filter_chars,filter.filter_format,dn.escape_dn_chars}
    rules: ldap-injection
propagators:
  - {name: "*.filter_by", args: self}
