# Flask-RESTful and its forks.
sources:
  - name: flask_{restful,restx,restplus}.reqparse.RequestParser.parse_args flask_{restx,restplus}.{Api,Namespace}.{payload,parser.parse_args}
    safe: mass-assignment lookup-injection
effects:
  - {name: "flask_{restful,restx,restplus}.reqparse.RequestParser.parse_args", does: arguments}
  - {name: "flask_{restful,restx}.abort", does: exit}
handlers:
  - {name: "flask_{restful,restx,restplus}.Resource", methods: get|post|put|patch|delete}
frameworks:
  - name: flask_restful flask_restx
