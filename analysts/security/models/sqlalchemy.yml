# SQLAlchemy, with Flask-SQLAlchemy and SQLModel.
aliases:
  - {name: "sqlalchemy.sql.{text,expression.text} sqlmodel.text", type: sqlalchemy.text}
  - {name: "sqlalchemy.sql.{,expression.}literal_column", type: sqlalchemy.literal_column}
  - {name: "flask_sqlalchemy.SQLAlchemy.session sqlalchemy.ext.asyncio.AsyncSession sqlmodel.Session", type: sqlalchemy.orm.Session}
  - {name: flask_sqlalchemy.SQLAlchemy.engine, type: sqlalchemy.Engine}
returns:
  - {name: "sqlalchemy.Engine.{connect,begin}", type: .Connection}
  - {name: sqlalchemy.create_engine sqlalchemy.ext.asyncio.create_async_engine, type: .Engine}
  - {name: "sqlalchemy.orm.{sessionmaker,scoped_session}", type: sqlalchemy.orm.Session}
sources:
  - {name: flask_sqlalchemy.SQLAlchemy.Model.query, kind: stored}
sinks:
  - name: >-
      sqlalchemy.{Engine,Connection,orm.Session}.{execute,exec_driver_sql} sqlalchemy.{text,literal_column,DDL} flask_sqlalchemy.SQLAlchemy.text
      *.{exec_driver_sql,prefix_with,suffix_with}
    rule: sql-injection
    args: 0 statement text
  - {name: "*.from_statement", rule: sql-injection, form: if-sql}
  - {name: "*.{filter,having,where}", rule: sql-injection, form: if-condition}
  - {name: "*.filter_by", rule: lookup-injection, args: "**"}
  - {name: "flask_sqlalchemy.SQLAlchemy.Model sqlalchemy.orm.DeclarativeBase sqlalchemy.{orm,ext.declarative}.declarative_base", rule: mass-assignment, args: "**"}
propagators:
  - {name: "*.filter_by", args: self}
