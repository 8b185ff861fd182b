# FastAPI and Starlette.
aliases:
  - {name: "fastapi.{Request,requests.Request} starlette.requests.Request", type: <request>}
  - {name: "fastapi.WebSocket starlette.websockets.WebSocket", type: <socket>}
sinks:
  - {name: "{fastapi,starlette}.responses.HTMLResponse", rule: xss, args: 0 content}
  - {name: "{fastapi,starlette}.responses.{,Streaming}Response fastapi.Response", rule: xss, args: 0 content, form: plain}
  - {name: "{fastapi,starlette}.responses.Response fastapi.Response", rule: open-redirect, args: headers, form: headers}
  - {name: "{fastapi,starlette}.responses.RedirectResponse", rule: open-redirect, args: 0 url}
  - {name: "{fastapi,starlette}.responses.FileResponse", rule: path-traversal, args: 0 path}
  - {name: "{fastapi.templating.Jinja2Templates,starlette.templating.Jinja2Templates,*}.TemplateResponse", rule: xss, template: 0 1 name, args: 1 2 context, form: response}
propagators:
  - {name: fastapi.encoders.jsonable_encoder, as: same}
effects:
  - {name: "fastapi.{Depends,Security}", does: depends}
  - {name: "fastapi.{Query,Body,Form,File,Header,Cookie}", does: sent}
routers:
  - name: >-
      fastapi.{FastAPI,APIRouter}.{get,post,put,patch,delete,route,api_route,websocket,add_api_route}
      starlette.routing.{Route,WebSocketRoute} starlette.applications.Starlette.route
handlers:
  - {name: starlette.endpoints.HTTPEndpoint, methods: get|post|put|patch|delete}
  - {name: starlette.endpoints.WebSocketEndpoint, methods: on_receive}
frameworks:
  - name: fastapi starlette
