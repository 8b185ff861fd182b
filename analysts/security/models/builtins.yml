# Python's built-in functions, and the modules that run code or hold data.
sources:
  - {name: "builtins.{input,raw_input}", kind: typed}
sinks:
  - name: >-
      builtins.{eval,exec,compile} code.Interactive{Interpreter,Console}.{runsource,runcode,push} timeit.{timeit,repeat,Timer}
      {cProfile,profile,pdb}.{run,runctx} pdb.runeval six.exec_
    rule: code-injection
    args: 0 source
  - {name: "importlib.import_module builtins.__import__ runpy.run_module pydoc.locate pkgutil.resolve_name", rule: code-injection, args: 0 name, form: module}
  - {name: "runpy.run_path builtins.execfile ctypes.{CDLL,cdll.LoadLibrary}", rule: code-injection, args: 0 path_name, form: module}
  - {name: "importlib.util.spec_from_file_location importlib.machinery.SourceFileLoader imp.load_source", rule: code-injection, args: 1 location path, form: module}
  - {name: "logging.config.{dictConfig,fileConfig}", rule: code-injection, args: 0 config fname, form: module}
  - {name: builtins.globals.__getitem__, rule: code-injection, form: global}
  - {name: builtins.getattr, rule: code-injection, args: "1", form: member}
  - {name: builtins.setattr, rule: mass-assignment, args: "1"}
  - {name: builtins.print sys.stdout.write, rule: xss, args: "*", form: cgi}
  - {name: random.seed numpy.random.seed, rule: weak-random, args: 0 a seed}
sanitisers:
  - name: >-
      builtins.{int,float,bool,ord,hex,abs,round,hash} uuid.{UUID,uuid4} decimal.Decimal ipaddress.ip_{address,network}
      datetime.datetime.{now,utcnow,today,strptime,fromisoformat,fromtimestamp} datetime.date.{today,fromisoformat} time.time
validators:
  - {name: "builtins.{int,float} uuid.UUID ipaddress.{ip_address,ip_network,IPv4Address} socket.inet_pton", raises: true, arg: 0 1}
propagators:
  - name: >-
      builtins.{str,repr,bytes,bytearray,unicode,format,ascii,chr} textwrap.{dedent,fill,shorten,indent} string.Template
      six.{ensure_str,ensure_text,ensure_binary,text_type}
    args: "0"
    as: text
  - {name: "copy.copy contextlib.closing", as: same}
  - {name: copy.deepcopy, as: copied}
  - name: >-
      builtins.{max,min,vars,memoryview} dataclasses.{asdict,replace} unicodedata.normalize types.SimpleNamespace
      itertools.{chain,chain.from_iterable,islice} collections.ChainMap asyncio.{wait_for,gather}
  - {name: "ast.parse", args: 0 source}
  - {name: ast.literal_eval, args: "0", as: parsed}
effects:
  - {name: "sys.exit os._exit builtins.{exit,quit}", does: exit}
  - {name: "builtins.{list,tuple,set,frozenset,sorted,reversed,iter} collections.deque queue.Queue", does: list}
  - {name: "builtins.dict collections.{OrderedDict,defaultdict}", does: dict}
  - {name: "{hmac,secrets}.compare_digest", does: verify}
  - {name: "enum.{Enum,IntEnum,StrEnum}", does: enum}
  - {name: importlib.import_module, does: import}
  - {name: builtins.enumerate, does: enumerate}
  - {name: "builtins.zip itertools.{product,zip_longest}", does: zip}
  - {name: builtins.map, does: map}
  - {name: builtins.next, does: next}
  - {name: builtins.len, does: len}
  - {name: builtins.getattr, does: getattr}
  - {name: builtins.setattr, does: setattr}
  - {name: builtins.super, does: super}
  - {name: builtins.locals, does: locals}
  - {name: functools.partial, does: partial}
