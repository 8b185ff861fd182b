# Templates, HTML, XML and other formats.
aliases:
  - {name: xml.etree.cElementTree, type: xml.etree.ElementTree}
  - {name: "yaml.{Unsafe,Full,C,CUnsafe,CFull}Loader yaml.loader.{,Unsafe,Full}Loader", type: yaml.Loader}
  - {name: cPickle _pickle, type: pickle}
  - {name: xml.sax.handler.feature_external_pes, type: xml.sax.handler.feature_external_ges}
returns:
  - name: >-
      {lxml.etree,xml.etree.ElementTree,defusedxml.ElementTree}.{parse,fromstring,XML} {lxml,xml,defusedxml}.Element.{getroot,find}
    type: .Element
  - {name: "pandas.read_{csv,excel,json,parquet,sql,sql_query}", type: pandas.DataFrame}
sinks:
  - name: jinja2.{Template,Environment.from_string,Environment.compile_expression} mako.template.Template
    rule: template-injection
    args: 0 source text
  - {name: "*.from_string", rule: template-injection, args: 0 source, form: if-engine}
  - {name: mako.template.Template, rule: path-traversal, args: 1 filename}
  - {name: markupsafe.Markup, rule: xss, form: markup}
  - name: >-
      {lxml,xml,defusedxml}.Element.{find,findall,findtext,iterfind} {lxml.Element,*}.xpath lxml.etree.{XPath,ETXPath} *.xpathEval
      elementpath.Selector
    rule: xpath-injection
    args: 0 path _path
  - {name: "elementpath.{select,iter_select}", rule: xpath-injection, args: 1 path}
  - name: "{lxml.etree,lxml.objectify,xml.etree.ElementTree}.{parse,fromstring,XML} xml.dom.{minidom,pulldom}.{parse,parseString}"
    rule: xxe
    args: 0 text source string
  - {name: "xml.sax.{parse,parseString} {lxml.etree,xml.etree.ElementTree}.iterparse", rule: xxe, form: default}
  - {name: "xml.sax.make_parser.{parse,feed} lxml.etree.XMLParser.feed", rule: xxe, form: self}
  - name: >-
      {pickle,dill,cloudpickle,marshal}.{load,loads} pickle.Unpickler jsonpickle.{decode,loads} shelve.open joblib.load pandas.read_pickle
      yaml.{unsafe,full}_load{,_all}
    rule: unsafe-deserialization
    args: 0 file stream
  - {name: "ruamel.yaml.YAML.{load,load_all}", rule: unsafe-deserialization, args: 0 stream, form: ruamel}
  - {name: torch.load, rule: unsafe-deserialization, args: 0 f, form: torch}
  - {name: "yaml.{load,load_all}", rule: unsafe-deserialization, args: 0 stream, form: yaml}
  - {name: numpy.load, rule: unsafe-deserialization, form: numpy}
  - {name: "PIL.ImageMath.{eval,unsafe_eval} pandas.{,DataFrame.}eval pandas.DataFrame.query sympy.sympify numexpr.evaluate", rule: code-injection}
  - {name: "PIL.Image.open pandas.read_{csv,excel}", rule: path-traversal, form: path-or-file}
sanitisers:
  - {name: "*.{load,loads}", rules: mass-assignment lookup-injection nosql-injection} # a schema's
  - name: "{html,cgi,markupsafe,markupsafe.Markup,jinja2,xml.sax.saxutils}.escape xml.sax.saxutils.quoteattr {bleach,nh3}.clean"
    rules: xss
propagators:
  - {name: "yaml.{safe_load,safe_load_all} ruamel.yaml.YAML.load {json,ujson,orjson,simplejson,bson.json_util}.{load,loads,dumps} ast.literal_eval xmltodict.parse", args: "0", as: parsed}
  - {name: "*.{load,loads}", args: "0"}
  - {name: "{markdown,markdown2}.markdown mistune.html", args: "0", as: text}
  - {name: html.unescape, as: decoded}
  - {name: "jinja2.sandbox.{,Immutable}SandboxedEnvironment.from_string", args: self} # made for strangers' templates
  - {name: "jinja2.Template.render", as: text}
effects:
  - {name: xml.sax.make_parser.setFeature, does: set}
