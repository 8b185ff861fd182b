# Django, its REST framework and Django Ninja.
aliases:
  - name: django.http.{HttpRequest,request.HttpRequest} django.core.handlers.wsgi.WSGIRequest rest_framework.request.Request
    type: <request>
returns:
  - {name: "django.http.{HttpResponse,response.HttpResponse}", type: <response>}
  - {name: django.db.connection.cursor, type: .Cursor}
sources:
  - name: "*.{cleaned_data,validated_data}"
    safe: mass-assignment
  - name: django.views.{View,generic.TemplateView,generic.ListView,generic.DetailView,generic.FormView}.kwargs
    safe: mass-assignment
  - {name: "django.shortcuts.{get_object_or_404,get_list_or_404}", kind: stored}
sinks:
  - name: django.http.HttpResponse{,BadRequest,NotFound,Forbidden,ServerError} django.http.response.HttpResponse
    rule: xss
    args: 0 content
  - {name: "django.utils.{safestring,html}.{mark_safe,SafeString,SafeText} django.utils.html.format_html", rule: xss, form: markup}
  - {name: "django.shortcuts.redirect django.http.HttpResponse{,Permanent}Redirect", rule: open-redirect, args: 0 to redirect_to}
  - {name: "<return>.{get_success_url,get_redirect_url}", rule: open-redirect}
  - {name: "django.template.{Template,Engine.from_string}", rule: template-injection}
  - {name: "django.Cursor.{execute,executemany} django.db.models.expressions.RawSQL", rule: sql-injection, args: 0 sql}
  - {name: "*.raw", rule: sql-injection, args: 0 raw_query, form: if-sql}
  - {name: "*.extra", rule: sql-injection, args: where select tables order_by, form: fragments}
  - {name: "*.{create,update,get_or_create,update_or_create,create_user} django.db.models.Model", rule: mass-assignment, args: "**"}
sanitisers:
  - {name: "django.utils.html.{escape,conditional_escape,escapejs,json_script} django.template.defaultfilters.force_escape", rules: xss}
  - {name: "django.utils.{_os.safe_join,text.get_valid_filename}", rules: path-traversal}
  - name: django.utils.text.slugify
  - name: >-
      {django.forms,rest_framework.serializers}.{Integer,Float,Decimal,Boolean,Date,DateTime,Time,Duration,UUID,Slug,Choice,MultipleChoice}Field
      django.forms.{TypedChoice,ModelChoice,ModelMultipleChoice,GenericIPAddress}Field rest_framework.serializers.{IPAddress,PrimaryKeyRelated}Field
effects:
  - {name: "*.{cleaned_data,validated_data}", does: cleaned}
validators:
  - {name: "django.utils.http.{url_has_allowed_host_and_scheme,is_safe_url}", rules: open-redirect, arg: 0 url}
propagators:
  - {name: "django.utils.encoding.{force_str,force_bytes,force_text,smart_str,iri_to_uri} django.utils.html.strip_tags", args: "0", as: text}
  - {name: "django.utils.translation.{gettext,gettext_lazy,ugettext}", as: same}
routers:
  - name: django.urls.{path,re_path} django.conf.urls.url rest_framework.decorators.{api_view,action}
  - name: ninja.{NinjaAPI,Router}.{get,post,put,patch,delete}
handlers:
  - name: >-
      django.views.{View,generic.base.View} django.views.generic.{View,TemplateView,ListView,DetailView,FormView,CreateView,UpdateView,DeleteView}
      rest_framework.views.APIView rest_framework.generics.* rest_framework.viewsets.*
    methods: get|post|put|patch|delete|list|create|retrieve|update|partial_update|destroy
