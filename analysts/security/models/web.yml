# What all web frameworks share. <request> has the members of every framework's request, since
# code often shows only that something is a request. <maybe-request> has those that no HTTP client's has.
aliases:
  - name: <request>.session <maybe-request>.session
    type: <session>
  - name: <request>.{environ,META,env} <maybe-request>.{environ,META}
    type: <environ>
  - name: <response>.headers
    type: <headers>
  - name: <environ>.[HTTP_HOST] # a visitor's browser cannot be made to forge it
    type: <host>
sources:
  - name: >-
      <{request,maybe-request}>.{GET,POST,COOKIES,args,form,values,forms,query_params,path_params,match_info,matchdict}
      <{request,maybe-request}>.{get_data,get_param,get_param_as_list,view_args,arguments,body_arguments,query_arguments}
      <request>.{headers,cookies,body,query,params,post,text,read,multipart,content}
      <request>.{user_agent,authorization,get_header,get_cookie,get_cookie_values}
      <request>.{bounded_stream,raw_args,url_args,access_route,subpath,resolver_match.kwargs}
      <environ>.[{PATH_INFO,REQUEST_URI,CONTENT_TYPE,HTTP_*,wsgi_input}]
      <socket>.{receive,receive_text,receive_str,receive_bytes,recv,iter_text,iter_bytes,query_params,path_params,headers,cookies}
      cgi.{FieldStorage,parse}
  - name: <{request,maybe-request}>.query_string <environ>.[QUERY_STRING]
    safe: xss # browsers escape its quotes and angle brackets, until it is decoded
  - name: <request>.{json,data,media,get_media,json_body} <{request,maybe-request}>.get_json <socket>.{receive,iter}_json <event>
    parsed: true
  - name: <{request,maybe-request}>.FILES <request>.{files,stream}
    upload: true
  - name: <request>.{path,path_info}
    path: true
    safe: open-redirect ssrf
  - name: >-
      <request>.{url,full_path,get_full_path,rel_url,raw_path,uri,referrer,referer}
      <request>.headers.[{Referer,referer,REFERER}] <environ>.[HTTP_REFERER]
    safe: open-redirect session-poisoning
sinks:
  - {name: <reply>, rule: xss, form: plain}
  - {name: <reply>, rule: open-redirect, form: tuple}
  - name: "{flask,quart,fastapi,fastapi.responses,starlette.responses,aiohttp.web}.Response django.http.HttpResponse"
    rule: open-redirect
    args: headers
    form: headers
  - {name: <html>, rule: xss, form: returned}
  - {name: "<response>.{write,set_data,data=,content=}", rule: xss}
  - {name: "<response>.{text=,body=}", rule: xss, form: plain}
  - {name: "<response>.location=", rule: open-redirect}
  - {name: "<{response,headers}>.__setitem__ <headers>.{set,add} <response>.set_header", rule: open-redirect, args: "1", form: header}
  - {name: "<{response,headers}>.__setitem__", rule: header-injection}
  - {name: <session>.__setitem__, rule: session-poisoning, args: 0 1}
  - {name: "<session>.{update,setdefault}", rule: session-poisoning, args: "*"}
routers:
  - {name: "*.{route,get,post,put,patch,delete,expose}", html: true}
  - name: "*.{api_route,websocket,add_api_route,add_get,add_post,add_put,add_patch,add_delete,add_route}"
  - {name: "*.add_url_rule", html: true}
signatures:
  - {function: .*, parameters: "env(iron)?,start_response", types: [<environ>, <start-response>]}
  - {function: .*handler, parameters: "event,_?context", types: [<event>, <context>]}
  - {function: "on_(get|post|put|patch|delete)(_.*)?", parameters: 'req(uest)?,res\w*', types: [<request>, <response>]}
  # GraphQL resolvers, as Graphene, Ariadne and graphql-core call them.
  - {function: "resolve.*|.*_resolver|mutate.*", parameters: info, types: [<info>]}
  - {function: "resolve.*|.*_resolver|mutate.*", parameters: '\w+,_?info', types: [<parent>, <info>]}
frameworks:
  - {name: flask quart bottle cherrypy, html: true}
  - name: >-
      django rest_framework ninja fastapi starlette aiohttp aiohttp_jinja2 tornado falcon pyramid sanic werkzeug webob webapp2
      flask_restful flask_restx flask_login flask_admin connexion litestar
