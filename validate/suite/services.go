package suite

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/config"
	"sentinel/internal/sandbox"
	"sentinel/validate/ci"
)

// Socket is a file, within the repository or a folder of the run's own, at which tests look for a server.
type Socket struct {
	Kind config.ServiceKind
	Path string
}

// addServices starts the servers that the tests try to reach, and makes the users and databases that they ask for.
func (r *remedy) addServices() bool {
	sockets := len(r.Sockets)
	r.Sockets = distinct(r.Sockets, r.missedSockets())
	missed := r.missedServices()
	if len(missed) == 0 || r.From.Services.Settings {
		return len(r.Sockets) > sockets
	}
	r.Services, r.From.Services.Remedied = slices.Concat(r.Services, missed), true
	return true
}

// The complaints of a socket that is not there.
const (
	postgresSocket = `connection to server on socket "([^"]*\.s\.PGSQL\.\d+)`
	redisSocket    = `Error \d+ connecting to (?:unix socket: )?([\w./-]+)\. No such file`
	mysqlSocket    = `Can't connect to local (?:MySQL )?server(?: through socket '([^']+)')?`
)

var unknownName = regexp.MustCompile(`(?:role|database) "[\w.-]{1,63}" does not exist|Unknown database '[\w.-]{1,64}'`)

func (r *remedy) missedSockets() (missed []Socket) {
	for kind, pattern := range map[config.ServiceKind]string{config.Postgres: postgresSocket, config.Redis: redisSocket, config.MySQL: mysqlSocket} {
		for _, file := range r.named(pattern) {
			if fs.ValidPath(strings.TrimPrefix(file, "/tmp/")) || sandbox.CanBePrivate(path.Dir(file)) {
				missed = append(missed, Socket{kind, file})
			}
		}
	}
	slices.SortFunc(missed, func(a, b Socket) int { return cmp.Compare(a.Path, b.Path) })
	return missed[:min(len(missed), maxServers)]
}

// missedServices reads the complaints of libpq, redis-py, and MySQL's drivers. It adds what the
// repository's Compose file and the run's variables say of such a server, which is often its user and password.
func (r *remedy) missedServices() (missed []config.TestService) {
	for _, driver := range []struct {
		kind    config.ServiceKind
		pattern string
	}{
		{config.Postgres, `connection to server at "(?P<host>[^"]+)".*?, port (?P<port>\d+) failed: (?:Connection refused|Cannot assign)`},
		{config.Postgres, `(?:could not translate host name "|failed to resolve host ')(?P<host>[^"']+)`},
		{config.Postgres, postgresSocket + `|psycopg2?\.OperationalError[:)] .*(?:could not connect|Name or service)|Connect call failed \('127.0.0.1', 5432|couldn't get a connection after`},
		{config.Postgres, `role "(?P<user>[^"]+)" does not exist`},
		{config.Postgres, `database "(?P<database>[^"]+)" does not exist`},
		{config.Redis, `Error -?\d+ connecting to (?P<host>[\w.-]+):(?P<port>\d+)`},
		{config.Redis, redisSocket},
		{config.MySQL, `(?:Can't connect to (?:MySQL )?server on|Unknown (?:MySQL )?server host) '(?P<host>[\w.-]+)(?::(?P<port>\d+))?`},
		{config.MySQL, mysqlSocket},
		{config.MySQL, `Unknown database '(?P<database>[^']+)'`},
	} {
		pattern := regexp.MustCompile(driver.pattern)
		for _, match := range pattern.FindAllStringSubmatch(r.complaints, 4) {
			part := func(name string) string { return append([]string{""}, match...)[pattern.SubexpIndex(name)+1] }
			s := config.TestService{Kind: driver.kind, Host: cmp.Or(part("host"), "localhost"), Port: driver.kind.Port(), User: part("user"), Database: part("database")}
			if port, err := strconv.Atoi(part("port")); err == nil {
				s.Port = port
			} else if i := slices.IndexFunc(r.Services, func(known config.TestService) bool { return known.Kind == s.Kind }); i >= 0 {
				s.Port = r.Services[i].Port
			}
			if s.Host == "::1" {
				s.Host = "localhost"
			}
			missed = append(missed, s)
		}
	}
	if len(missed) > 0 {
		for _, known := range append(ci.Composed(r.snapshot, r.Root), r.inVariables(missed)...) {
			if slices.ContainsFunc(missed, func(s config.TestService) bool { return s.Kind == known.Kind && s.Port == known.Port }) {
				missed = append(missed, known)
			}
		}
	}
	return slices.DeleteFunc(distinct(missed), func(s config.TestService) bool { return s.Check() != nil || slices.Contains(r.Services, s) })
}

// inVariables lists the servers that the run's variables name, by a URL or, for a database that is missed, in parts.
func (r *remedy) inVariables(missed []config.TestService) (named []config.TestService) {
	parts, part := map[string]string{}, regexp.MustCompile(ofDatabase+`(HOST|USER|PASS|NAME|DB|DATABASE)(?:NAME|WORD)?$`)
	for _, variable := range slices.Concat(r.Fixed, r.Vars) {
		name, value, _ := strings.Cut(variable, "=")
		if s, err := config.ParseTestService(value); err == nil && strings.Contains(value, "://") {
			named = append(named, s)
		} else if match := part.FindStringSubmatch(name); match != nil {
			parts[match[2]] = cmp.Or(parts[match[2]], value)
		}
	}
	if i := slices.IndexFunc(missed, func(s config.TestService) bool { return s.Kind != config.Redis }); i >= 0 && len(parts) > 0 {
		s := missed[i]
		s.Host, s.User, s.Password, s.Database = cmp.Or(parts["HOST"], s.Host), parts["USER"], parts["PASS"], cmp.Or(parts["DATABASE"], parts["DB"], parts["NAME"])
		named = append(named, s)
	}
	return named
}
