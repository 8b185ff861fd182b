# Packages that start processes: AnyIO, Trio, pexpect, psutil, gevent, eventlet, sh, Plumbum, Delegator and oslo.
aliases:
  - {name: "gevent.subprocess eventlet.green.subprocess subprocess32", type: subprocess}
  - {name: "psutil.Popen trio.{run_process,lowlevel.open_process}", type: subprocess.Popen}
sinks:
  - {name: "pexpect.{run,runu,spawn,spawnu,popen_spawn.PopenSpawn} delegator.{run,chain} sarge.{run,capture_stdout,get_stdout}", rule: command-injection, args: 0 command}
  - {name: "pexpect.{spawn,spawnu}", rule: command-injection, args: 1 args, form: after-program}
  - {name: "anyio.{run,open}_process", rule: command-injection, args: 0 command, form: line-or-argv}
  - {name: "anyio.{run,open}_process", rule: argument-injection, args: 0 command, form: argv}
  - {name: "oslo_concurrency.processutils.execute sh.Command", rule: command-injection, args: "*", form: words}
  - {name: "{sh,plumbum.cmd}.{sh,bash,zsh}", rule: command-injection, args: 1 c}
  - {name: "{sh,plumbum.cmd}.{git,hg,tar,ssh,rsync} sh.{git,hg}.*", rule: argument-injection, args: "*", form: arguments}
