# The standard library's encodings and formats of plain data, and their faster twins.
aliases:
  - {name: "configparser.{Raw,Safe}ConfigParser ConfigParser.ConfigParser", type: configparser.ConfigParser}
sanitisers:
  - name: base64.{b64,urlsafe_b64,b32,b16}encode binascii.hexlify
    rules: xss sql-injection command-injection xpath-injection ldap-injection header-injection template-injection
  - {name: "{html,cgi,xml.sax.saxutils}.escape xml.sax.saxutils.quoteattr", rules: xss}
  - {name: "*.{load,loads}", rules: mass-assignment lookup-injection nosql-injection} # a schema's
propagators:
  - name: >-
      {json,ujson,orjson,simplejson,json5,rapidjson,bson.json_util}.{load,loads} json_repair.loads {tomllib,tomli,toml,plistlib}.{load,loads}
      msgpack.{unpackb,loads} xmltodict.parse
    args: "0"
    as: parsed
  - {name: "{json,ujson,orjson,simplejson,json5,rapidjson,bson.json_util}.dumps", args: "0", as: text}
  - {name: "*.{load,loads}", args: "0"}
  - {name: "csv.{reader,DictReader} codecs.encode struct.{unpack,unpack_from}"}
  - name: >-
      base64.{b64,urlsafe_b64,standard_b64,b32,b16}decode base64.decode{bytes,string} binascii.{unhexlify,a2b_base64,a2b_hex}
      builtins.bytes.fromhex codecs.decode html.unescape
    as: decoded
effects:
  - {name: configparser.ConfigParser.set, does: set}
  - {name: configparser.ConfigParser.get, does: get}
