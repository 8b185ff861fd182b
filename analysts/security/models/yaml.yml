# PyYAML and ruamel.yaml.
aliases:
  - {name: "yaml.{Unsafe,Full,C,CUnsafe,CFull}Loader yaml.loader.{,Unsafe,Full}Loader ruamel.yaml.{,Unsafe}Loader", type: yaml.Loader}
sinks:
  - {name: "yaml.{unsafe,full}_load{,_all}", rule: unsafe-deserialization, args: 0 stream}
  - {name: yaml.Loader, rule: unsafe-deserialization, args: 0 stream}
  - {name: "{yaml,ruamel.yaml}.{load,load_all}", rule: unsafe-deserialization, args: 0 stream, form: yaml}
  - {name: "ruamel.yaml.YAML.{load,load_all}", rule: unsafe-deserialization, args: 0 stream, form: ruamel}
propagators:
  - {name: "yaml.{load,load_all,safe_load,safe_load_all} ruamel.yaml.YAML.load", args: "0", as: parsed}
