# GitPython, whose Git object turns any method into a command of git's.
aliases:
  - {name: "git.Repo.git git.cmd.Git", type: git.Git}
returns:
  - {name: "git.Repo.{init,clone_from}", type: git.Repo}
sinks:
  - {name: "git.Git.*", rule: argument-injection, args: "*", form: arguments}
  - {name: git.Git.execute, rule: command-injection, args: 0 command, form: argv}
  - {name: "git.Repo.{init,clone_from}", rule: path-traversal, args: 1 to_path path}
