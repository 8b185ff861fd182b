# Graphene, Ariadne, Strawberry and graphql-core.
aliases:
  - {name: <info>.context, type: <request>}
routers:
  - name: strawberry.{field,mutation,subscription} ariadne.{Query,Mutation,Object,Subscription}Type.{field,set_field}
signatures:
  - {function: "resolve.*|.*_resolver|mutate.*", parameters: info, types: [<info>]}
  - {function: "resolve.*|.*_resolver|mutate.*", parameters: '\w+,_?info', types: [<parent>, <info>]}
