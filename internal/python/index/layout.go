package index

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sentinel/audit"
	"sentinel/internal/python/stdlib"
	"sentinel/internal/repo"
)

const installedNames = " " +
	"BaseHTTPServer Crypto Cryptodome MySQLdb SimpleHTTPServer aiofiles aiohttp aiopg aiosqlite ariadne asyncpg " +
	"bcrypt bleach boto3 bottle cPickle celery cherrypy click cryptography defusedxml dill django falcon fastapi " +
	"flask graphene graphql httplib httpx itsdangerous jinja2 jose jsonpickle jwt ldap ldap3 lxml mako markdown " +
	"markupsafe motor mysql numpy pandas paramiko peewee psycopg psycopg2 pydantic pymongo pymysql pyramid pytest " +
	"quart redis requests rest_framework sanic sqlalchemy starlette strawberry tornado urllib2 urllib3 urlparse " +
	"werkzeug wtforms yaml "

// installed reports whether a top-level name is that of the standard library or of
// a well-known package. A file deep in a repository does not hide one of these.
func installed(top string) bool {
	return stdlib.Has(top) || strings.Contains(installedNames, " "+top+" ")
}

// layout maps import names to files. The repository does not say what is on
// sys.path, so any folder may be, and the one nearest to the importer wins.
type layout struct {
	stems  map[string]string   // "a/b" to a/b.py or a/b/__init__.py, or to "" for a plain folder
	roots  map[string][]string // a top-level name to the folders that hold it
	self   string              // the name of the package that the repository's top folder is
	digest string

	holders sync.Map // what rootsOf has answered
}

func newLayout(snapshot *repo.Snapshot, paths []string) *layout {
	l := &layout{stems: map[string]string{}, roots: map[string][]string{}}
	for _, file := range paths {
		for at := stem(file); at != "."; at = path.Dir(at) {
			if _, known := l.stems[at]; known {
				break
			}
			l.stems[at] = ""
			l.roots[path.Base(at)] = append(l.roots[path.Base(at)], path.Dir(at))
		}
		if !l.isPackage(stem(file)) && (l.stems[stem(file)] == "" || !strings.HasSuffix(file, ".pyi")) {
			l.stems[stem(file)] = file
		}
	}
	if src, err := snapshot.Read("__init__.py"); err == nil {
		for _, match := range regexp.MustCompile(`(?m)^from (\w+)\.(\w+\.[\w.]+) import`).FindAllStringSubmatch(string(src), -1) {
			if l.stems[strings.ReplaceAll(match[2], ".", "/")] != "" {
				l.self = match[1]
			}
		}
	}
	l.digest = audit.Hash([]byte(l.self + "\x00" + strings.Join(paths, "\x00")))
	return l
}

func stem(file string) string {
	if file = strings.TrimSuffix(file, path.Ext(file)); path.Base(file) == "__init__" {
		return path.Dir(file)
	}
	return file
}

func (l *layout) isPackage(dir string) bool { return path.Base(l.stems[dir]) == "__init__.py" }

// name is the dotted path from the outermost package, or else from the top or src folder.
func (l *layout) name(file string) string {
	name := stem(file)
	outermost := ""
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if l.isPackage(dir) {
			outermost = dir
		}
	}
	if outermost != "" && !l.isPackage(".") {
		name = strings.TrimPrefix(name, path.Dir(outermost)+"/")
	}
	return strings.ReplaceAll(path.Join(l.self, strings.TrimPrefix(name, "src/")), "/", ".")
}

// find gives the stem that an import statement in a file names.
func (l *layout) find(from, dotted string) (string, bool) {
	name := strings.TrimLeft(dotted, ".")
	rest := strings.ReplaceAll(name, ".", "/")
	if dots := len(dotted) - len(name); dots > 0 {
		return l.known(path.Join(from, strings.Repeat("../", dots), rest))
	}
	top, below, _ := strings.Cut(rest, "/")
	best, bestRank := "", -1
	for _, root := range l.rootsOf(rest) {
		if rank := l.rank(from, root, top); rank > bestRank {
			best, bestRank = path.Join(root, rest), rank
		}
	}
	if bestRank < 0 && l.isPackage(".") && (top == l.self || below != "" && !installed(top)) {
		return l.known(path.Clean(below))
	}
	return best, bestRank >= 0
}

// rootsOf lists the folders that hold a module, given as "a/b".
func (l *layout) rootsOf(module string) []string {
	if roots, ok := l.holders.Load(module); ok {
		return roots.([]string)
	}
	top, _, _ := strings.Cut(module, "/")
	roots := slices.DeleteFunc(slices.Clone(l.roots[top]), func(root string) bool {
		_, ok := l.known(path.Join(root, module))
		return !ok || installed(top) && (!l.isUsual(root) || !l.isPackage(path.Join(root, top)))
	})
	l.holders.Store(module, roots)
	return roots
}

// isUsual knows the folders that are mostly on sys.path.
func (l *layout) isUsual(root string) bool {
	return (root == "." || root == "src" || root == "lib") && !l.isPackage(root)
}

func (l *layout) known(stem string) (string, bool) {
	_, ok := l.stems[stem]
	return stem, ok || stem == "."
}

// rank says how likely root is to be where a file finds the name top. It is negative when it cannot be.
func (l *layout) rank(from, root, top string) int {
	found := path.Join(root, top)
	above := root == "." || strings.HasPrefix(from, root+"/")
	switch {
	case l.isPackage(root) && (!above || stem(from) == found):
		return -1
	case l.isPackage(root):
		return 0
	case above && l.stems[found] != "":
		return 2*len(from) + len(root)
	}
	shared := 0
	for shared < min(len(from), len(root)) && from[shared] == root[shared] {
		shared++
	}
	if l.isUsual(root) {
		shared++
	}
	return 1 + shared
}

// Layout stands for all that decides which file an import names, and which files are tests.
func (x *Index) Layout() string {
	return x.layout.digest + strings.Join(slices.Sorted(maps.Keys(x.misnamed())), "\x00")
}
