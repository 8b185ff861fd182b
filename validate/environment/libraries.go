package environment

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// headers gives conda-forge's builds of the C libraries that a package is compiled against.
// Only these are installed: a repository chooses none.
func headers() map[string]string {
	return map[string]string{
		"python-ldap": "openldap", "bonsai": "openldap", "mysqlclient": "mariadb-connector-c", "mariadb": "mariadb-connector-c",
		"psycopg-c": "libpq", "pycurl": "libcurl", "pycairo": "cairo", "pygraphviz": "graphviz", "pyicu": "icu", "xmlsec": "libxmlsec1",
		"gssapi": "krb5", "kerberos": "krb5", "pykerberos": "krb5", "krb5": "krb5", "pylibmc": "libmemcached", "pyodbc": "unixodbc",
	}
}

// Loaded gives conda-forge's builds of the C libraries that packages load as they run, by what such a package says when it finds none.
func Loaded() map[string]string {
	return map[string]string{
		`Could not find the G(DAL|EOS) library`: GDAL, `failed to find libmagic`: "libmagic", `cannot load library '(lib)?(gobject|pango)`: "pango",
		`Could not load libtidy`:   "tidy-html5",
		`no library called "cairo`: "cairo", `Unable to find zbar`: "zbar", `cannot load library 'libvips`: "libvips", `libGL\.so\.1: cannot open`: "libgl",
	}
}

// GDAL is the library of GeoDjango, whose databases need PostGIS.
const GDAL = "libgdal-core"

// Load lets an environment's programs find one of the libraries that Loaded gives.
func (b *Builder) Load(ctx context.Context, env *Env, library string) error {
	if !slices.Contains(slices.Collect(maps.Values(Loaded())), library) {
		return errors.New("it is none that Sentinel installs")
	}
	prefix, err := b.Tools.Conda(ctx, "library-"+library, library, "pkg-config")
	if err == nil {
		env.libraries, env.loaded = append(env.libraries, prefix), append(env.loaded, filepath.Join(prefix, "lib"))
	}
	return err
}

// library installs the C library that a package needs, and gives its folder, or "" if there is none to be had.
func (b *Builder) library(ctx context.Context, name string) string {
	library := headers()[name]
	if library == "" {
		return ""
	}
	prefix, _ := b.Tools.Conda(ctx, "library-"+library, library, "pkg-config")
	return prefix
}

// libraries lists the folders of the C libraries that a wheel built here may load.
func (b *Builder) libraries() (folders []string) {
	for _, library := range slices.Compact(slices.Sorted(maps.Values(headers()))) {
		if prefix, ok := b.Tools.CondaPrefix("library-" + library); ok {
			folders = append(folders, prefix)
		}
	}
	return folders
}

// against lets a build find a library, and what it builds find that library again.
func against(prefix string, env []string) []string {
	lib := filepath.Join(prefix, "lib")
	for i, variable := range env {
		if strings.HasPrefix(variable, "PATH=") {
			env[i] += ":" + filepath.Join(prefix, "bin")
		}
	}
	return append(env, "CPATH="+filepath.Join(prefix, "include"), "LIBRARY_PATH="+lib, "LDFLAGS=-Wl,-rpath,"+lib+" -Wl,-rpath,"+lib+"/mariadb",
		"PKG_CONFIG_PATH="+filepath.Join(lib, "pkgconfig")+":"+filepath.Join(lib, "mariadb", "pkgconfig"))
}
