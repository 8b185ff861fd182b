# Calls that have no model, where the name and the argument together show what they do.
sinks:
  - named: '((^|_)(open|load|save|delete|unlink|copy|move|export|serve|extract|imread|imwrite)(_\w+)?|(read|write)_\w+|_file|File|Loader|Reader|Writer)\(\)$'
    rule: path-traversal
    args: "*"
    form: if-joined
    doubt: The call has no model, and may not use this path to reach a file.
  - {named: '(?i)(query|sql|exec|fetch|select|scalar|^run)\w*\(\)$', rule: sql-injection, args: 0 sql query statement, form: if-sql}
  - {named: '^(command|action|statement|one|all|first|(get|read)_?(one|all|rows?|value|results?|records?))\(\)$', rule: sql-injection, args: 0 sql query statement, form: if-database}
  - {named: '\(\)$', rule: command-injection, args: 0 args cmd command, if: shell, form: if-shell}
  - named: '^_?((run|exec)_?(cmd|command|shell)|execute_(cmd|shell)|shell_(cmd|command|exec)|shell|system)\(\)$'
    rule: command-injection
    args: 0 cmd command
    form: if-line
    doubt: The call has no model, and may not give this line to a shell.
