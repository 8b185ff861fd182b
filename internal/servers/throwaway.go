package servers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/config"
	"sentinel/internal/toolchain"
)

// Program is an installed server, from which a run of tests starts one of its own.
// Only the program is shared with the service's servers: no data, address or password.
type Program struct {
	Kind config.ServiceKind
	Path string
}

// Find finds a kind's program, installing it from conda-forge if there is none.
// MySQL is served by MariaDB where that is installed.
func Find(ctx context.Context, tools *toolchain.Tools, kind config.ServiceKind) (Program, error) {
	source := map[config.ServiceKind]struct {
		programs []string
		name     string
		packages []string
	}{
		config.Postgres: {[]string{"postgres", "/usr/lib/postgresql/*/bin/postgres"}, "postgres-" + postgresMajor, []string{"postgresql=" + postgresMajor, "pgvector"}},
		config.Redis:    {[]string{"redis-server", "valkey-server"}, "redis-8", []string{"redis-server=8"}},
		config.MySQL:    {[]string{"mysqld", "mariadbd", "/usr/sbin/mariadbd", "/usr/sbin/mysqld"}, "mysql", []string{"mysql-server", "mysql-client"}},
	}[kind]
	if _, ours := tools.CondaPrefix(source.name); !ours {
		if path, ok := onSystem(source.programs); ok {
			return Program{kind, path}, nil
		}
	}
	prefix, err := tools.Conda(ctx, source.name, source.packages...)
	if err != nil {
		return Program{}, fmt.Errorf("%s is %w", kind, err)
	}
	return Program{kind, filepath.Join(prefix, "bin", source.programs[0])}, nil
}

// FindSpatial installs a Postgres that has PostGIS.
func FindSpatial(ctx context.Context, tools *toolchain.Tools) (Program, error) {
	prefix, err := tools.Conda(ctx, "postgis", "postgis", "pgvector")
	if err != nil {
		return Program{}, fmt.Errorf("PostGIS is %w", err)
	}
	return Program{config.Postgres, filepath.Join(prefix, "bin", "postgres")}, nil
}

// onSystem finds the first of some programs, each a name on PATH or a pattern.
func onSystem(programs []string) (string, bool) {
	for _, program := range programs {
		if matches, _ := filepath.Glob(program); filepath.IsAbs(program) && len(matches) > 0 {
			program = matches[len(matches)-1]
		}
		if path, err := exec.LookPath(program); err == nil {
			if filepath.Base(path) == "postgres" { // its other programs lie beside the real one
				path, err = filepath.EvalSymlinks(path)
			}
			return path, err == nil
		}
	}
	return "", false
}

func (p Program) prefix() string { return filepath.Dir(filepath.Dir(p.Path)) }

// Folders are what must be readable to run the server and its clients.
func (p Program) Folders() (folders []string) {
	for _, name := range []string{"bin", "sbin", "lib", "lib64", "libexec", "share"} {
		folders = append(folders, filepath.Join(p.prefix(), name))
	}
	return folders
}

// Throwaway says how to start a server that keeps nothing.
type Throwaway struct {
	Script string   // for /bin/sh, which the server then replaces
	Ready  string   // what it prints once it answers
	Socket string   // where it also listens
	Vars   []string // by which a client that names no address finds it
}

// Throwaway describes a server in an empty folder, on a port of 127.0.0.1, with the users and databases of
// some services. Postgres takes any password, so it is only for a private network.
func (p Program) Throwaway(dir string, port int, services []config.TestService) Throwaway {
	switch p.Kind {
	case config.Postgres:
		return p.postgres(dir, port, services)
	case config.MySQL:
		return p.mysql(dir, port, services)
	}
	socket := filepath.Join(dir, "socket")
	args := []string{p.Path, "--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--unixsocket", socket, "--save", "", "--dir", dir}
	if i := slices.IndexFunc(services, func(s config.TestService) bool { return s.Password != "" }); i >= 0 {
		args = append(args, "--requirepass", services[i].Password)
	}
	return Throwaway{Script: "exec " + words(args...), Ready: "eady to accept connections", Socket: socket}
}

func (p Program) postgres(dir string, port int, services []config.TestService) Throwaway {
	// A client that names no user goes by its account: "sandbox" here, and "runner" or "root" in CI.
	users, databases := []string{"sandbox", "runner", "root"}, []string{"sandbox"}
	for _, s := range services {
		users, databases = append(users, s.User), append(databases, s.Database, s.User)
	}
	var sql strings.Builder
	for statement, names := range map[string][]string{"CREATE ROLE %q SUPERUSER LOGIN\n": users, "CREATE DATABASE %q\n": databases} {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if name != "" && name != "postgres" {
				fmt.Fprintf(&sql, statement, name)
			}
		}
	}
	data := filepath.Join(dir, "data")
	initdb := words(filepath.Join(filepath.Dir(p.Path), "initdb"), "-D", data, "--username=postgres", "--auth=trust", "--encoding=UTF8",
		"--locale=C.UTF-8", "--text-search-config=english", "--no-sync")
	return Throwaway{
		// Postgres's container image sorts text as in English, which only ICU can do without that locale.
		Script: fmt.Sprintf("set -e\n%[1]s --locale-provider=icu --icu-locale=en-US || %[1]s\nprintf %%s %s | %s\nexec %s", initdb, words(sql.String()),
			words(p.Path, "--single", "-F", "-D", data, "postgres"),
			words(p.Path, "-D", data, "-p", strconv.Itoa(port), "--listen_addresses=127.0.0.1", "--unix_socket_directories="+dir, "--fsync=off",
				"--full_page_writes=off", "--synchronous_commit=off", "--shared_buffers=32MB", "--max_wal_size=64MB", "--autovacuum=off", "--log_min_error_statement=panic")),
		Ready: "ready to accept connections", Socket: filepath.Join(dir, ".s.PGSQL."+strconv.Itoa(port)), Vars: []string{"PGHOST=127.0.0.1", "PGPORT=" + strconv.Itoa(port)},
	}
}

func (p Program) mysql(dir string, port int, services []config.TestService) Throwaway {
	passwords, sql := map[string]string{"root": ""}, ""
	for _, s := range services {
		if s.User != "" && passwords[s.User] == "" {
			passwords[s.User] = s.Password
		}
		if s.Database != "" {
			sql += "CREATE DATABASE IF NOT EXISTS `" + s.Database + "`;\n"
		}
	}
	for user, password := range passwords {
		for _, host := range []string{"%", "localhost", "127.0.0.1"} {
			sql += fmt.Sprintf("CREATE USER IF NOT EXISTS %[1]s;\nALTER USER %[1]s IDENTIFIED BY '%[2]s';\nGRANT ALL ON *.* TO %[1]s WITH GRANT OPTION;\n",
				"'"+user+"'@'"+host+"'", strings.NewReplacer(`\`, `\\`, "'", "''").Replace(password))
		}
	}
	socket, first := filepath.Join(dir, "socket"), filepath.Join(dir, "first.sql")
	options := words("--no-defaults", "--datadir="+filepath.Join(dir, "data"), "--skip-name-resolve", "--innodb-buffer-pool-size=32M", "--innodb-use-native-aio=0",
		"--loose-innodb-log-file-size=8M", "--loose-innodb-redo-log-capacity=8M", "--innodb-doublewrite=0", "--innodb-flush-log-at-trx-commit=0") + ` --user="$(id -un)"`
	initialise := words(p.Path) + " " + options + " --initialize-insecure"
	installer := filepath.Join(p.prefix(), "bin", "mariadb-install-db")
	if _, err := os.Stat(installer); err == nil {
		initialise = words(installer) + " " + options + " --skip-test-db --auth-root-authentication-method=normal"
	}
	return Throwaway{
		Script: fmt.Sprintf("set -e\n%s\nprintf %%s %s > %s\nexec %s %s %s", initialise, words(sql), words(first), words(p.Path), options,
			words("--bind-address=127.0.0.1", "--port="+strconv.Itoa(port), "--socket="+socket, "--pid-file="+socket+".pid", "--init-file="+first,
				"--character-set-server=utf8mb4", "--skip-log-bin", "--loose-mysqlx=0", "--performance-schema=0")),
		Ready: "ready for connections", Socket: socket, Vars: []string{"MYSQL_UNIX_PORT=" + socket, "MYSQL_TCP_PORT=" + strconv.Itoa(port)},
	}
}

// words quotes the words of a command for a shell.
func words(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
