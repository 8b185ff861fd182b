package config

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// ServiceKind is a kind of server that tests can be given.
type ServiceKind string

// The kinds, named as the schemes of their URLs. MySQL stands for MariaDB too.
const (
	Postgres ServiceKind = "postgres"
	Redis    ServiceKind = "redis"
	MySQL    ServiceKind = "mysql"
)

// ServiceKindOf recognises a URL's scheme, such as "postgresql+psycopg", or an image's name.
func ServiceKindOf(name string) (ServiceKind, bool) {
	name, _, _ = strings.Cut(strings.ToLower(name), "+")
	switch name {
	case "postgres", "postgresql", "pgsql", "psql", "postgis", "pgvector", "timescaledb":
		return Postgres, true
	case "redis", "valkey", "redis-stack", "redis-stack-server":
		return Redis, true
	case "mysql", "mariadb", "mysql-server", "percona":
		return MySQL, true
	}
	return "", false
}

// Port is the one that such a server usually listens on.
func (k ServiceKind) Port() int {
	return map[ServiceKind]int{Postgres: 5432, Redis: 6379, MySQL: 3306}[k]
}

// TestService is where, and as whom, a repository's tests expect a server.
type TestService struct {
	Kind                     ServiceKind
	Host                     string
	Port                     int
	User, Password, Database string // each may be empty
}

// ParseTestService reads a URL such as postgres://app:secret@db:5432/app, or just a kind.
func ParseTestService(text string) (TestService, error) {
	if !strings.Contains(text, "://") {
		text += "://"
	}
	u, err := url.Parse(text)
	if err != nil {
		return TestService{}, fmt.Errorf("it is no URL: write it as %s", serviceExample)
	}
	kind, ok := ServiceKindOf(u.Scheme)
	if !ok {
		return TestService{}, fmt.Errorf("%.40q is not a server that Sentinel can start: use postgres, redis or mysql", u.Scheme)
	}
	s := TestService{Kind: kind, Host: cmp.Or(u.Hostname(), "localhost"), Port: kind.Port(), User: u.User.Username(), Database: strings.Trim(u.Path, "/")}
	if s.Password, _ = u.User.Password(); u.Port() != "" {
		s.Port, _ = strconv.Atoi(u.Port())
	}
	return s, s.Check()
}

const serviceExample = "postgres://user:password@localhost:5432/database"

// Check says why no server could be given as described.
func (s TestService) Check() error {
	plain := regexp.MustCompile(`^(\w[\w.-]{0,252})?$`)
	address := net.ParseIP(s.Host)
	switch {
	case s.Port < 1024 || s.Port > 65535:
		return fmt.Errorf("its port is %d: use one from 1024 to 65535", s.Port)
	case address != nil && s.Host != "127.0.0.1" && s.Host != "0.0.0.0":
		return fmt.Errorf("its host is the address %s: use a name, or 127.0.0.1", s.Host)
	case !plain.MatchString(s.Host) || !plain.MatchString(s.User) || !plain.MatchString(s.Database) || strings.ContainsAny(s.Password, "\x00\r\n"):
		return fmt.Errorf("its host, user and database may hold only letters, digits, dots and dashes, as in %s", serviceExample)
	}
	return nil
}

// String is the URL that ParseTestService reads.
func (s TestService) String() string {
	u := url.URL{Scheme: string(s.Kind), Host: net.JoinHostPort(s.Host, strconv.Itoa(s.Port)), Path: s.Database}
	if s.Password != "" {
		u.User = url.UserPassword(s.User, s.Password)
	} else if s.User != "" {
		u.User = url.User(s.User)
	}
	return u.String()
}

// Variables are the values of environment variables, by names whose letter case counts.
type Variables map[string]string

// checkTests refuses settings with which no test could run.
func (r *Repo) checkTests() error {
	if r.Python != "" && !regexp.MustCompile(`^3\.([89]|[1-9]\d)(\.\d+)?$`).MatchString(r.Python) {
		return fmt.Errorf(`python is %.40q: name a version from 3.8 on, such as "3.13"`, r.Python)
	}
	for i, text := range r.Services {
		if _, err := ParseTestService(text); err != nil {
			return fmt.Errorf("services, number %d: %w", i+1, err)
		}
	}
	variable := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	for name, value := range r.Env {
		if !variable.MatchString(name) || strings.Contains(value, "\x00") {
			return fmt.Errorf("env: %.60q cannot be a variable: write `NAME: value`, with letters, digits and underscores in the name", name)
		}
	}
	return nil
}
