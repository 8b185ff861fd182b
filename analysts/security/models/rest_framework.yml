# Django REST framework.
aliases:
  - {name: rest_framework.request.Request, type: <request>}
  - {name: "rest_framework.{views.APIView,generics.*,viewsets.*}", type: django.views.View}
sources:
  - {name: "*.validated_data", safe: mass-assignment lookup-injection}
sanitisers:
  - name: >-
      rest_framework.serializers.{Integer,Float,Decimal,Boolean,Date,DateTime,Time,Duration,UUID,Slug,Choice,MultipleChoice}Field
      rest_framework.serializers.{IPAddress,PrimaryKeyRelated}Field
effects:
  - {name: "*.validated_data", does: cleaned}
routers:
  - name: rest_framework.decorators.{api_view,action}
kinds:
  - {name: serialized, like: untrusted, data: Request data, doubt: The serializer's fields may confine it., rules: command-injection argument-injection code-injection template-injection sql-injection unsafe-deserialization path-traversal ssrf}
signatures:
  - {function: create, class: .*Serializer, parameters: validated_data, kind: serialized}
  - {function: update, class: .*Serializer, parameters: '\w+,validated_data', types: [<instance>], kind: serialized}
  - {function: "validate(_.*)?", class: .*Serializer, parameters: '\w+', kind: serialized}
frameworks:
  - name: rest_framework
