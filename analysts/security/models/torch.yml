# PyTorch. Before version 2.6, load is pickle.load unless it is told otherwise.
sinks:
  - {name: "torch.{load,serialization.load}", rule: unsafe-deserialization, args: 0 f, unless: weights_only}
  - {name: "torch.package.PackageImporter paddle.load", rule: unsafe-deserialization}
  - {name: torch.hub.load, rule: code-injection, args: 0 repo_or_dir, form: module}
  - {name: torch.save, rule: path-traversal, args: 1 f, form: path-or-file}
