# Regular expressions: the standard library's, and the regex package.
aliases:
  - {name: regex, type: re}
sinks:
  - {name: "re.{compile,match,fullmatch,search,findall,finditer,split,sub,subn}", rule: regex-injection, args: 0 pattern}
  - {name: "re.{match,fullmatch,search,findall,finditer,split}", rule: regex-backtracking, args: 1 string}
  - {name: "re.{sub,subn}", rule: regex-backtracking, args: 2 string}
  - {name: "re.compile.{match,fullmatch,search,findall,finditer,split}", rule: regex-backtracking, args: 0 string, form: compiled}
  - {name: "re.compile.{sub,subn}", rule: regex-backtracking, args: 1 string, form: compiled}
sanitisers:
  - {name: re.escape, rules: regex-injection}
propagators:
  - {name: "re.{match,fullmatch,search,findall,finditer,split}", args: 1 string}
  - {name: "re.{sub,subn}", args: 1 2 repl string}
  - {name: "re.compile.{match,fullmatch,search,findall,finditer,split,sub,subn}"}
effects:
  - {name: "re.{,compile.}{match,fullmatch,search,sub}", does: regex}
