# The standard library's ways to start a process.
sinks:
  - name: >-
      os.{system,popen,popen2,popen3,popen4} {subprocess,commands}.{getoutput,getstatusoutput} popen2.{popen2,popen3,popen4} platform.popen
      asyncio.{,subprocess.}create_subprocess_shell
    rule: command-injection
    args: 0 cmd command
  - {name: "*.subprocess_shell", rule: command-injection, args: 1 cmd}
  - {name: "subprocess.{run,call,check_call,check_output,Popen} pty.spawn", rule: command-injection, args: 0 args, form: argv}
  - {name: "subprocess.{run,call,check_call,check_output,Popen} pty.spawn", rule: argument-injection, args: 0 args, form: argv}
  - {name: "subprocess.{run,call,check_call,check_output,Popen}", rule: command-injection, args: executable, form: program}
  - name: subprocess.{run,call,check_call,check_output,Popen}
    rule: command-injection
    args: 0 args
    if: shell
    form: windows
    doubt: Only on Windows does the shell get the words after the first.
  - {name: "subprocess.{run,check_output}", rule: command-injection, args: input, form: stdin}
  - {name: "os.posix_spawn{,p} os.exec{v,ve,vp,vpe} os.startfile", rule: command-injection, form: program}
  - {name: "os.posix_spawn{,p} os.exec{v,ve,vp,vpe}", rule: command-injection, args: "1", form: argv}
  - {name: "os.posix_spawn{,p} os.exec{v,ve,vp,vpe}", rule: argument-injection, args: "1", form: argv}
  - {name: "os.spawn{l,le,lp,lpe,v,ve,vp,vpe}", rule: command-injection, args: "1", form: program}
  - {name: "os.spawn{v,ve,vp,vpe}", rule: command-injection, args: "2", form: argv}
  - {name: "os.{exec,spawn}{l,le,lp,lpe} asyncio.{,subprocess.}create_subprocess_exec *.subprocess_exec", rule: command-injection, args: "*", form: words}
  - {name: "os.{exec,spawn}{l,le,lp,lpe} asyncio.{,subprocess.}create_subprocess_exec *.subprocess_exec", rule: argument-injection, args: "*", form: words}
sanitisers:
  - {name: "{shlex,pipes}.quote shlex.join six.moves.shlex_quote", rules: command-injection}
propagators:
  - {name: subprocess.list2cmdline, as: text} # it quotes for no shell
effects:
  - {name: shlex.split, does: words}
