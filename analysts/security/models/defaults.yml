# What calls make of their arguments where no other entry says.
defaults:
  - name: >-
      builtins typing typing_extensions itertools functools operator collections copy string textwrap heapq random contextlib asyncio
      codecs pprint shlex io types dataclasses reprlib fnmatch os.path urllib.parse json.dumps html.unescape
      more_itertools toolz six
    passes: true
  - name: >-
      builtins.{isinstance,issubclass,hasattr,callable,any,all,type,id,range,sum,divmod,pow,oct,bin,dir}
      os os.path.{isabs,islink,ismount,lexists,samefile,getmtime,getctime}
      hashlib hmac datetime time calendar math statistics uuid secrets mimetypes logging warnings inspect locale platform
      {flask,quart}.{url_for,jsonify} django.{urls,urls.base,shortcuts,core.urlresolvers}.{reverse,reverse_lazy} django.core.paginator
      django.template.loader django.http.JsonResponse django.contrib.{auth,messages} django.db rest_framework.response
      {fastapi,starlette}.responses.JSONResponse aiohttp.web.json_response sqlalchemy sqlmodel
