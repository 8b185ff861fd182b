package quality

import (
	"slices"
	"strings"

	"sentinel/internal/python/stdlib"
)

// under reports whether a dotted name is, or lies below, one of the names in a list.
func under(dotted, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(name string) bool { return isUnder(dotted, name) })
}

func isUnder(dotted, name string) bool {
	rest, ok := strings.CutPrefix(dotted, name)
	return ok && (rest == "" || rest[0] == '.')
}

// mayBeSubmodule reports whether a name in a library may be a module that its package does not load.
func mayBeSubmodule(module, name string) bool {
	const packages = `concurrent urllib xml xml.dom xml.etree xml.parsers xml.sax xmlrpc email email.mime http wsgiref dbm`
	const modules = `logging.config logging.handlers importlib.util importlib.abc importlib.machinery importlib.metadata
		importlib.resources unittest.mock collections.abc html.parser html.entities ctypes.util ctypes.wintypes json.tool
		multiprocessing.pool multiprocessing.managers multiprocessing.dummy multiprocessing.connection multiprocessing.shared_memory
		tkinter.ttk tkinter.messagebox tkinter.filedialog tkinter.font tkinter.simpledialog curses.panel curses.textpad`
	return name == strings.ToLower(name) &&
		(!stdlib.Has(module) || slices.Contains(strings.Fields(packages), module) || under(module+"."+name, modules))
}

// mayBeMissing reports whether some installations of Python lack a module.
func mayBeMissing(module string) bool {
	const optional = `winreg winsound msvcrt nt posix fcntl termios tty pty pwd grp resource syslog curses tkinter turtle
		ssl sqlite3 zlib bz2 lzma compression ctypes dbm tomllib zoneinfo graphlib ensurepip distutils`
	return !stdlib.Has(module) || under(module, optional) || strings.HasPrefix(module, "_")
}

// ofLibrary is the effect of importing a name from outside the repository.
func ofLibrary(dotted string) effect {
	const (
		// These are imported for what loading them does.
		acting = `readline rlcompleter this antigravity site encodings _strptime __main__ __hello__ curses.ascii
			setuptools mpl_toolkits sklearn.experimental gevent.monkey eventlet django.contrib.admin.sites
			sqlalchemy.dialects nest_asyncio pkg_resources seaborn gi psycopg2.extras sqlalchemy.ext.baked`
		// Loading these only defines names.
		inert = `aiohttp attr attrs bcrypt boto3 botocore bottle bs4 click cryptography dateutil django fastapi flask
			flask_cors flask_login flask_sqlalchemy flask_wtf httpx itsdangerous jinja2 jwt lxml markupsafe marshmallow
			numpy pandas psycopg psycopg2 pydantic pymongo pytest pytz redis requests rest_framework rich scipy six
			sqlalchemy starlette tornado tqdm typer typing_extensions urllib3 werkzeug wtforms yaml`
	)
	switch {
	case under(dotted, acting):
		return likely
	case stdlib.Has(dotted) || under(dotted, inert):
		return none
	}
	return possible
}

// isPure reports whether calling or decorating with a name only makes a value.
func isPure(dotted string) bool {
	const pure = `builtins.dict builtins.list builtins.set builtins.frozenset builtins.tuple builtins.str builtins.int builtins.float
		builtins.bool builtins.bytes builtins.object builtins.len builtins.range builtins.sorted builtins.property
		builtins.staticmethod builtins.classmethod typing typing_extensions dataclasses enum functools collections
		abc.abstractmethod contextlib.contextmanager contextlib.asynccontextmanager re.compile logging.getLogger
		os.path os.getenv os.environ.get pathlib.Path datetime decimal.Decimal`
	return under(dotted, pure) && !strings.HasSuffix(dotted, ".register")
}
