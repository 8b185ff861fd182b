# The standard library.
aliases:
  - {name: "posixpath ntpath", type: os.path}
  - {name: "pathlib.{Pure,Posix,PurePosix,Windows}Path", type: pathlib.Path}
  - {name: "urlparse six.moves.urllib.parse", type: urllib.parse}
  - {name: "io.BytesIO StringIO.StringIO cStringIO.StringIO", type: io.StringIO}
  - {name: "configparser.{Raw,Safe}ConfigParser ConfigParser.ConfigParser", type: configparser.ConfigParser}
  - {name: "tarfile.TarFile.open", type: tarfile.open}
  - {name: pathlib.Path.parent, type: pathlib.Path}
  - name: "SocketServer.BaseRequestHandler {socketserver,SocketServer}.{Stream,Datagram}RequestHandler"
    type: socketserver.BaseRequestHandler
  - {name: regex, type: re}
returns:
  - {name: "pathlib.Path.{resolve,absolute,joinpath,expanduser,with_suffix,with_name,cwd,home}", type: pathlib.Path}
  - {name: tarfile.open, type: tarfile.TarFile}
sources:
  - {name: "builtins.{input,raw_input}", kind: typed}
  - name: socket.socket.{accept,recv,recvfrom} socketserver.BaseRequestHandler.{request,rfile}
sinks:
  - {name: "builtins.{eval,exec,compile} code.InteractiveInterpreter.runsource timeit.timeit", rule: code-injection, args: 0 source}
  - {name: "importlib.import_module builtins.__import__ runpy.{run_module,run_path} pydoc.locate", rule: code-injection, args: 0 name, form: module}
  - {name: builtins.globals.__getitem__, rule: code-injection, form: global}
  - {name: builtins.print sys.stdout.write, rule: xss, args: "*", form: cgi}
  - name: os.{system,popen,popen2,popen3,popen4} {subprocess,commands}.{getoutput,getstatusoutput} asyncio.create_subprocess_shell pexpect.{run,spawn}
    rule: command-injection
    args: 0 cmd command
  - {name: "subprocess.{run,call,check_call,check_output,Popen}", rule: command-injection, args: 0 args, form: argv}
  - {name: "os.posix_spawn{,p} os.exec{l,le,lp,lpe,v,ve,vp,vpe} asyncio.create_subprocess_exec pty.spawn", rule: command-injection}
  - {name: "subprocess.{run,call,check_call,check_output,Popen}", rule: command-injection, args: executable}
  - {name: "os.spawn{l,le,lp,lpe,v,ve,vp,vpe}", rule: command-injection, args: "1"}
  - {name: builtins.getattr, rule: code-injection, args: "1", form: member}
  - name: >-
      builtins.{open,file,execfile} {io,codecs,os,aiofiles}.open io.FileIO linecache.{getline,getlines}
      os.{remove,unlink,rmdir,removedirs,listdir,scandir,walk,chmod,chown,truncate} shutil.rmtree glob.{glob,iglob}
    rule: path-traversal
    args: 0 file path filename pathname top
  - name: "{bz2,gzip,lzma,tarfile}.open bz2.BZ2File gzip.GzipFile tarfile.TarFile zipfile.ZipFile"
    rule: path-traversal
    args: 0 name filename file
    form: path-or-file
  - {name: "shutil.{copy,copy2,copyfile,copytree,move} os.{rename,replace,link,symlink}", rule: path-traversal, args: 0 1 src dst}
  - {name: "pathlib.Path.{open,read_text,read_bytes,write_text,write_bytes,unlink,rmdir,iterdir,touch}", rule: path-traversal, args: self}
  - {name: "*.{read_text,read_bytes,write_text,write_bytes}", rule: path-traversal, args: self}
  - {name: "pathlib.Path.{glob,rglob,rename,replace}", rule: path-traversal, args: self 0}
  - {name: shutil.make_archive, rule: path-traversal, args: 0 2 base_name root_dir}
  - {name: "os.path.{exists,isfile,isdir,getsize} os.{stat,mkdir,makedirs}", rule: path-traversal, minor: true}
  - {name: "pathlib.Path.{exists,is_file,is_dir,stat,mkdir}", rule: path-traversal, args: self, minor: true}
  - {name: "tarfile.TarFile.{extractall,extract}", rule: archive-extraction, args: self}
  - {name: shutil.unpack_archive, rule: archive-extraction}
  - {name: "re.{compile,match,fullmatch,search,findall,finditer,split,sub,subn}", rule: regex-injection, args: 0 pattern}
  - {name: "re.{match,fullmatch,search,findall,finditer,split}", rule: regex-backtracking, args: 1 string}
  - {name: "re.{sub,subn}", rule: regex-backtracking, args: 2 string}
  - {name: "re.compile.{match,fullmatch,search,findall,finditer,split}", rule: regex-backtracking, args: 0 string, form: compiled}
  - {name: "re.compile.{sub,subn}", rule: regex-backtracking, args: 1 string, form: compiled}
  - {name: "builtins.open.{write,writelines}", rule: code-injection, form: file}
  - {name: "builtins.open.{write,writelines}", rule: template-injection, form: file}
  - {name: builtins.setattr, rule: mass-assignment, args: "1"}
sanitisers:
  - name: builtins.{int,float,bool,ord,hex,abs,round,hash} uuid.UUID decimal.Decimal ipaddress.ip_{address,network}
  - name: datetime.datetime.{now,utcnow,today} datetime.date.today time.time uuid.uuid4
  - {name: "{shlex,pipes}.quote shlex.join", rules: command-injection}
  - {name: os.path.basename glob.escape, rules: path-traversal}
  # A file that a request names may be one that it sent, which matters if the file is then loaded.
  - name: builtins.open
    rules: >-
      xss sql-injection nosql-injection command-injection template-injection xpath-injection ldap-injection header-injection
      regex-injection regex-backtracking path-traversal ssrf open-redirect mass-assignment lookup-injection session-poisoning
  - {name: re.escape, rules: regex-injection}
  - {name: "urllib.{parse.,}{quote,quote_plus,urlencode}", rules: xss header-injection open-redirect command-injection}
  - name: base64.{b64,urlsafe_b64,b32,b16}encode binascii.hexlify
    rules: xss sql-injection command-injection xpath-injection ldap-injection header-injection template-injection
validators:
  - {name: "builtins.{int,float} uuid.UUID ipaddress.{ip_address,ip_network,IPv4Address} socket.inet_pton", raises: true, arg: 0 1}
propagators:
  - {name: "builtins.{str,repr,bytes,bytearray,unicode,format,ascii,chr} os.{fspath,fsdecode} textwrap.{dedent,fill,shorten} string.Template", args: "0", as: text}
  - {name: builtins.open, args: 0 file}
  - {name: "copy.{copy,deepcopy} contextlib.closing", as: same}
  - name: >-
      builtins.{max,min,vars} os.path.{dirname,expanduser,expandvars,relpath} urllib.parse.{urlparse,urlsplit,urlunparse,urlunsplit}
      http.cookies.SimpleCookie {zlib,gzip,bz2}.decompress io.TextIOWrapper csv.{reader,DictReader} dataclasses.asdict
      tarfile.{open,TarFile} zipfile.ZipFile unicodedata.normalize codecs.encode
  - {name: urllib.parse.urljoin, as: url}
  - {name: "re.{match,fullmatch,search,findall,finditer,split}", args: 1 string}
  - {name: "re.{sub,subn}", args: 1 2 repl string}
  - {name: "re.compile.{match,fullmatch,search,findall,finditer,split,sub,subn}"}
  - name: >-
      urllib.{parse.,}{unquote,unquote_plus} urllib.parse.unquote_to_bytes base64.{b64,urlsafe_b64,standard_b64,b32,b16}decode
      base64.decode{bytes,string} binascii.{unhexlify,a2b_base64,a2b_hex} builtins.bytes.fromhex codecs.decode
      {urllib.parse,cgi}.{parse_qs,parse_qsl}
    as: decoded
  - {name: "os.path.join pathlib.Path pathlib.Path.{joinpath,with_name,with_suffix,absolute,expanduser}", as: joined}
  - {name: "os.path.{realpath,abspath,normpath} pathlib.Path.resolve", as: normalised}
effects:
  - {name: "sys.exit os._exit builtins.{exit,quit}", does: exit}
  - {name: "builtins.{list,tuple,set,frozenset,sorted,reversed,iter} collections.deque queue.Queue", does: list}
  - {name: io.StringIO, does: buffer}
  - {name: "builtins.dict collections.{OrderedDict,defaultdict}", does: dict}
  - {name: configparser.ConfigParser.set, does: set}
  - {name: configparser.ConfigParser.get, does: get}
  - {name: "re.{,compile.}{match,fullmatch,search,sub}", does: regex}
  - {name: "{hmac,secrets}.compare_digest django.utils.crypto.constant_time_compare", does: verify}
  - {name: shlex.split, does: words}
  - {name: "enum.{Enum,IntEnum,StrEnum}", does: enum}
  - {name: importlib.import_module, does: import}
  - {name: builtins.enumerate, does: enumerate}
  - {name: builtins.zip, does: zip}
  - {name: builtins.map, does: map}
  - {name: builtins.next, does: next}
  - {name: builtins.len, does: len}
  - {name: builtins.getattr, does: getattr}
  - {name: builtins.setattr, does: setattr}
  - {name: builtins.super, does: super}
  - {name: builtins.locals, does: locals}
  - {name: functools.partial, does: partial}
  - {name: "os.path.{split,splitext}", does: splitext}
