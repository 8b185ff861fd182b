# The standard library's XML, and defusedxml, which copies its interface.
aliases:
  - {name: xml.etree.cElementTree, type: xml.etree.ElementTree}
  - {name: xml.sax.handler.feature_external_pes, type: xml.sax.handler.feature_external_ges}
returns:
  - {name: "{xml.etree.ElementTree,defusedxml.ElementTree}.{parse,fromstring,XML} {xml,defusedxml}.Element.{getroot,find}", type: .Element}
sinks:
  - {name: "{xml,defusedxml}.Element.{find,findall,findtext,iterfind}", rule: xpath-injection, args: 0 path}
  - {name: "xml.etree.ElementTree.{parse,fromstring,XML} xml.dom.{minidom,pulldom}.{parse,parseString}", rule: xxe, args: 0 text source string}
  - {name: "xml.sax.{parse,parseString} xml.etree.ElementTree.iterparse", rule: xxe, form: default}
  - {name: "xml.sax.make_parser.{parse,feed}", rule: xxe, form: self}
propagators:
  - {name: "{xml.etree.ElementTree,defusedxml.ElementTree}.{parse,fromstring,XML} {xml.dom,defusedxml}.minidom.{parse,parseString}", args: "0"}
effects:
  - {name: "{xml.etree.ElementTree,defusedxml.ElementTree}.parse {xml.dom,defusedxml}.minidom.parse", does: contents}
  - {name: xml.sax.make_parser.setFeature, does: set}
