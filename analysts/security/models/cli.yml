# The arguments of a command line: argparse and its elders, docopt, Click, Typer and Fire.
kinds:
  - name: argument
    like: typed
    data: A command-line argument
    doubt: It is dangerous only if someone other than the user chooses the argument.
    rules: command-injection code-injection sql-injection unsafe-deserialization archive-extraction
sources:
  - {name: "sys.argv {argparse.ArgumentParser,optparse.OptionParser,*}.{parse_args,parse_known_args} getopt.{,gnu_}getopt docopt.docopt", kind: argument, in: argument}
routers:
  - {name: "click.{command,group,option,argument} typer.{run,Typer.command,Typer.callback} fire.Fire", kind: argument}
