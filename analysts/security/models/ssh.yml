# Commands on other hosts: Paramiko, AsyncSSH, Fabric, Invoke and Docker.
sinks:
  - name: >-
      {paramiko.SSHClient,*}.exec_command asyncssh.connect.{run,create_process} invoke.{,Context.}{run,sudo}
      fabric.Connection.{run,sudo,local} fabric.{api,operations}.{run,sudo,local}
    rule: command-injection
    args: 0 command
  - {name: "*.exec_run", rule: command-injection, args: 0 cmd, form: line-or-argv} # in a container
  - {name: "paramiko.SSHClient.open_sftp.{get,put,open,remove} fabric.Connection.{get,put}", rule: path-traversal, args: 0 remotepath localpath}
