package quality

import (
	"slices"
	"strings"

	"sentinel/internal/python/stdlib"
)

// under reports whether a dotted name is, or lies below, one of the names in a list.
func under(dotted, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(name string) bool {
		return dotted == name || strings.HasPrefix(dotted, name+".")
	})
}

// ofLibrary is the effect of importing a name from outside the repository.
func ofLibrary(dotted string) effect {
	const (
		// These are imported for what loading them does.
		acting = `readline rlcompleter this antigravity site encodings _strptime __main__ __hello__ curses.ascii
			setuptools mpl_toolkits sklearn.experimental gevent.monkey eventlet django.contrib.admin.sites
			sqlalchemy.dialects nest_asyncio pkg_resources seaborn gi`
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
	return under(dotted, pure)
}
