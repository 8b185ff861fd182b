# The standard library's files and paths.
aliases:
  - {name: "posixpath ntpath", type: os.path}
  - {name: "pathlib.{Pure,Posix,PurePosix,Windows,PureWindows}Path pathlib.Path.parent {anyio,trio}.Path", type: pathlib.Path}
  - {name: "io.BytesIO StringIO.StringIO cStringIO.StringIO six.{String,Bytes}IO", type: io.StringIO}
  - {name: "io.open codecs.open aiofiles.open {anyio,trio}.open_file", type: builtins.open}
returns:
  - {name: "pathlib.Path.{resolve,absolute,joinpath,expanduser,with_suffix,with_name,cwd,home} *.joinpath", type: pathlib.Path}
sinks:
  - name: >-
      builtins.{open,file} os.open io.FileIO linecache.{getline,getlines} fileinput.input shutil.rmtree glob.{glob,iglob}
      {os,aiofiles.os}.{remove,unlink,rmdir,removedirs,listdir,scandir} os.{walk,chmod,chown,truncate}
      configparser.ConfigParser.read send2trash.send2trash h5py.File logging.{FileHandler,handlers.RotatingFileHandler,handlers.TimedRotatingFileHandler} distutils.dir_util.remove_tree
    rule: path-traversal
    args: 0 file path filename pathname top
  - {name: "shutil.{copy,copy2,copyfile,copytree,move} distutils.dir_util.copy_tree {os,aiofiles.os}.{rename,renames,replace,link,symlink}", rule: path-traversal, args: 0 1 src dst}
  - name: >-
      pathlib.Path.{open,read_text,read_bytes,write_text,write_bytes,unlink,rmdir,iterdir,touch,chmod,symlink_to}
      *.{read_text,read_bytes,write_text,write_bytes}
    rule: path-traversal
    args: self
  - {name: "pathlib.Path.{glob,rglob,rename,replace}", rule: path-traversal, args: self 0}
  - {name: "tempfile.{NamedTemporaryFile,TemporaryDirectory,mkstemp,mkdtemp}", rule: path-traversal, args: prefix suffix dir}
  - {name: "os.path.{exists,isfile,isdir,getsize} {os,aiofiles.os}.{stat,mkdir,makedirs}", rule: path-traversal, minor: true}
  - {name: "pathlib.Path.{exists,is_file,is_dir,stat,mkdir}", rule: path-traversal, args: self, minor: true}
  - {name: "builtins.open.{write,writelines}", rule: code-injection, form: file}
  - {name: "builtins.open.{write,writelines}", rule: template-injection, form: file}
sanitisers:
  - {name: "os.path.basename glob.escape pathvalidate.sanitize_filename {http.server.SimpleHTTPRequestHandler,*}.translate_path", rules: path-traversal}
  # A file that a request names may be one that it sent, which matters if the file is then loaded.
  - name: builtins.open pathlib.Path.{open,read_text,read_bytes}
    rules: >-
      xss sql-injection nosql-injection command-injection argument-injection template-injection xpath-injection ldap-injection
      header-injection regex-injection regex-backtracking path-traversal ssrf open-redirect mass-assignment lookup-injection session-poisoning
propagators:
  - {name: builtins.open, args: 0 file}
  - {name: "pathlib.Path.{open,read_text,read_bytes}", args: self}
  - {name: "os.{fspath,fsdecode,fsencode}", args: "0", as: text}
  - {name: "os.path.join pathlib.Path pathlib.Path.{joinpath,with_name,with_suffix,absolute,expanduser} *.joinpath", as: joined}
  - {name: "os.path.{realpath,abspath,normpath} pathlib.Path.resolve", as: normalised}
effects:
  - {name: io.StringIO, does: buffer}
  - {name: "os.path.{split,splitext}", does: splitext}
  - {name: "builtins.open pathlib.Path.{open,read_text,read_bytes}", does: contents}
