# Django, with Channels and Django Ninja.
aliases:
  - {name: "django.http.{,request.}HttpRequest django.core.handlers.wsgi.WSGIRequest", type: <request>}
  - name: >-
      django.views.generic.{,base.,detail.,edit.,list.}{,Template,Redirect,Detail,List,Form,Create,Update,Delete}View
      django.contrib.auth.views.{Login,Logout}View
    type: django.views.View
  - {name: django.http.response, type: django.http}
returns:
  - {name: django.http.HttpResponse, type: <response>}
  - {name: "django.db.{connection,connections.*}.cursor", type: .Cursor}
sources:
  - {name: "*.cleaned_data django.views.View.kwargs", safe: mass-assignment lookup-injection}
  - {name: "django.shortcuts.{get_object_or_404,get_list_or_404} *.objects", kind: stored}
sinks:
  - name: django.http.HttpResponse{,BadRequest,NotFound,Forbidden,ServerError} django.http.StreamingHttpResponse
    rule: xss
    args: 0 content streaming_content
  - {name: "django.utils.{safestring,html}.{mark_safe,SafeString,SafeText} django.utils.html.format_html", rule: xss, form: markup}
  - {name: django.utils.html.format_html_join, rule: xss, args: 1 format_string, form: markup}
  - {name: django.views.static.serve, rule: path-traversal, args: 2 document_root}
  - {name: "sendfile.sendfile", rule: path-traversal, args: 1 filename} # its successor, django_sendfile, keeps to a folder
  - {name: django.core.files.storage.FileSystemStorage, rule: path-traversal, args: 0 location}
  - {name: "django.shortcuts.redirect django.http.HttpResponse{,Permanent}Redirect", rule: open-redirect, args: 0 to redirect_to}
  - {name: django.http.HttpResponse, rule: open-redirect, args: headers, form: headers}
  - {name: "<return>.{get_success_url,get_redirect_url}", rule: open-redirect}
  - {name: "django.template.{Template,Engine.from_string}", rule: template-injection, args: 0 template_string template_code}
  - {name: django.utils.module_loading.import_string, rule: code-injection, form: module}
  - {name: "django.Cursor.{execute,executemany} django.db.models.expressions.RawSQL", rule: sql-injection, args: 0 sql}
  - {name: "django.db.models.{,expressions.}Func", rule: sql-injection, args: template function arg_joiner}
  - {name: "*.{filter,exclude} django.db.models.Q django.shortcuts.get_{object,list}_or_404", rule: lookup-injection, args: "**"}
  - {name: "*.get", rule: lookup-injection, args: "**", form: if-manager}
  - {name: "*.raw", rule: sql-injection, args: 0 raw_query, form: if-sql}
  - {name: "*.extra", rule: sql-injection, args: where select tables order_by, form: fragments}
  - {name: "*.{create,update,get_or_create,update_or_create,create_user} django.db.models.Model", rule: mass-assignment, args: "**"}
  - {name: django.shortcuts.render, rule: xss, template: 1 template_name, args: 2 context, form: response}
  - {name: django.template.response.TemplateResponse, rule: xss, template: 1 template, args: 2 context, form: response}
  - {name: django.template.loader.render_to_string, rule: xss, template: 0 template_name, args: 1 context, form: text}
  - {name: django.template.loader.get_template.render, rule: xss, template: self, args: 0 context, form: text}
  - {name: "<return>.get_context_data django.views.View.render_to_response", rule: xss, template: class, form: response}
  - {name: "django.contrib.messages.{debug,info,success,warning,error} *.message_user", rule: xss, template: flash, args: 1 message, form: response}
  - {name: django.contrib.messages.add_message, rule: xss, template: flash, args: 2 message, form: response}
sanitisers:
  - {name: "django.utils.html.{escape,conditional_escape,escapejs,json_script} django.template.defaultfilters.force_escape", rules: xss}
  - {name: "django.utils.{_os.safe_join,text.get_valid_filename} *.temporary_file_path", rules: path-traversal}
  - {name: "*.{get_absolute_url,urlencode} django.utils.http.urlencode", rules: open-redirect ssrf xss}
  - name: >-
      django.utils.text.slugify django.core.signing.loads django.utils.timezone.now
      django.forms.{Integer,Float,Decimal,Boolean,Date,DateTime,Time,Duration,UUID,Slug,Choice,MultipleChoice}Field
      django.forms.{TypedChoice,ModelChoice,ModelMultipleChoice,GenericIPAddress}Field
  - {name: "*.{as_sql,sql_with_params}", rules: sql-injection} # which keep a query's values apart
validators:
  - {name: "django.utils.http.{url_has_allowed_host_and_scheme,is_safe_url}", rules: open-redirect, arg: 0 url}
propagators:
  - {name: "django.utils.encoding.{force_str,force_bytes,force_text,smart_str,iri_to_uri} django.shortcuts.resolve_url django.utils.html.strip_tags", args: "0", as: text}
  - {name: "django.utils.translation.{gettext,gettext_lazy,ugettext}", as: same}
  - {name: django.utils.http.urlsafe_base64_decode, as: decoded}
  - {name: "*.{filter,exclude,get_page}", args: self}
effects:
  - {name: "*.cleaned_data", does: cleaned}
  - {name: django.utils.crypto.constant_time_compare, does: verify}
routers:
  - name: django.urls.{path,re_path} django.conf.urls.url ninja.{NinjaAPI,Router}.{get,post,put,patch,delete}
  - {name: "django.template.Library.{filter,simple_tag}", kind: template-value}
handlers:
  - {name: "django_tables2.{,columns.}{Column,LinkColumn,TemplateColumn} django_tables2.{,tables.}Table", methods: render|render_\w+, kind: template-value}
  - {name: django.views.View, methods: get|post|put|patch|delete|list|create|retrieve|update|partial_update|destroy}
  - {name: "channels.generic.websocket.{,Async}{,Json}WebsocketConsumer", methods: receive|receive_json}
signatures:
  - {function: render, class: ".*(Widget|Input|Textarea|Select)", parameters: "name,value.*", types: [<name>], kind: template-value}
frameworks:
  - name: django ninja
