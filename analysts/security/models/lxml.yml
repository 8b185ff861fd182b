# lxml, and other XPath engines.
returns:
  - {name: "lxml.etree.{parse,fromstring,XML} lxml.Element.{getroot,find}", type: .Element}
sinks:
  - name: lxml.Element.{find,findall,findtext,iterfind} {lxml.Element,*}.xpath lxml.etree.{XPath,ETXPath} *.xpathEval elementpath.Selector
    rule: xpath-injection
    args: 0 path _path
  - {name: "elementpath.{select,iter_select}", rule: xpath-injection, args: 1 path}
  - {name: "lxml.{etree,objectify}.{parse,fromstring,XML}", rule: xxe, args: 0 text source}
  - {name: lxml.etree.iterparse, rule: xxe, form: default}
  - {name: lxml.etree.XMLParser.feed, rule: xxe, form: self}
