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
frameworks:
  - name: rest_framework
