# What all web frameworks share. <request> has the members of every framework's request, since
# code often shows only that something is a request. <maybe-request> has those that no HTTP client's has.
aliases:
  - {name: <request>.session <maybe-request>.session, type: <session>}
  - {name: "<request>.{environ,META,env} <maybe-request>.{environ,META}", type: <environ>}
  - {name: <response>.headers, type: <headers>}
  - {name: "<environ>.[HTTP_HOST]", type: <host>} # a visitor's browser cannot be made to forge it
sources:
  - name: >-
      <{request,maybe-request}>.{GET,args,values,query_params,get_param,get_param_as_list,arguments,query_arguments}
      <request>.{query,params,raw_args,url_args} <socket>.query_params
    in: query
  - {name: "<{request,maybe-request}>.{POST,form,forms,body_arguments} <request>.post", in: form}
  - name: >-
      <{request,maybe-request}>.{path_params,match_info,matchdict,view_args} <request>.{subpath,resolver_match.kwargs}
      <socket>.path_params <environ>.[{PATH_INFO,REQUEST_URI}]
    in: path
  - {name: "<{request,maybe-request}>.COOKIES <request>.{cookies,get_cookie,get_cookie_values} <socket>.cookies", in: cookie}
  - {name: "<request>.{headers,user_agent,authorization,get_header,access_route} <socket>.headers <environ>.[{CONTENT_TYPE,HTTP_*}]", in: header}
  - name: >-
      <{request,maybe-request}>.get_data <request>.{body,text,read,multipart,content,bounded_stream} <environ>.[wsgi_input]
      <socket>.{receive,receive_text,receive_str,receive_bytes,recv,iter_text,iter_bytes}
    in: body
  - name: <{request,maybe-request}>.query_string <environ>.[QUERY_STRING]
    safe: xss # browsers escape its quotes and angle brackets, until it is decoded
  - name: <request>.{json,data,media,get_media,json_body} <{request,maybe-request}>.get_json <socket>.{receive,iter}_json <event>
    parsed: true
    in: json
  - {name: "<{request,maybe-request}>.FILES <request>.{files,stream}", upload: true, in: file}
  - {name: "<request>.{path,path_info}", path: true, safe: open-redirect ssrf, in: path}
  - name: >-
      <request>.{url,full_path,get_full_path,rel_url,raw_path,uri,referrer,referer}
      <request>.headers.[{Referer,referer,REFERER}] <environ>.[HTTP_REFERER]
    safe: open-redirect session-poisoning
  - {named: "^(PATH_INFO|REQUEST_URI|RAW_URI)$", safe: open-redirect ssrf xss, in: path} # of a WSGI environment, however it got here
sinks:
  - {name: <return>.translate_path, rule: path-traversal} # which http.server then opens
  - {name: <reply>, rule: xss, form: plain}
  - {name: <reply>, rule: open-redirect, form: tuple}
  - {name: <reply>, rule: xss, template: decorator, form: response}
  - {name: <html>, rule: xss, form: returned}
  - {name: "<response>.{write,set_data,data=,content=}", rule: xss}
  - {name: "<response>.{text=,body=}", rule: xss, form: plain}
  - {name: "<response>.location=", rule: open-redirect}
  - {name: "<{response,headers}>.__setitem__ <headers>.{set,add} <response>.set_header", rule: open-redirect, args: "1", form: header}
  - {name: "<{response,headers}>.__setitem__", rule: header-injection}
  - {name: <session>.__setitem__, rule: session-poisoning, args: 0 1}
  - {name: "<session>.{update,setdefault}", rule: session-poisoning, args: "*"}
routers:
  - {name: "*.{route,get,post,put,patch,delete,expose,add_url_rule}", html: true}
  - name: "*.{api_route,websocket,websocket_route,add_api_route,add_get,add_post,add_put,add_patch,add_delete,add_route}"
signatures:
  - {function: .*, parameters: "env(iron)?,start_response", types: [<environ>, <start-response>]}
  - {function: .*handler, parameters: "event,_?context", types: [<event>, <context>]}
  - {function: translate_path, parameters: path}
frameworks:
  - name: webob webapp2 connexion litestar blacksheep robyn
