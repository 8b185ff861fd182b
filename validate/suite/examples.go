package suite

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sentinel/internal/config"
	"sentinel/internal/repo"
	"sentinel/internal/sandbox"
	"sentinel/validate/ci"
)

// The remedies here do what a project tells a newcomer to do: copy its example settings, and set some variables.

const wantOfVariables = `(?i)KeyError|ImproperlyConfigured|Validation ?Error|UndefinedValue|NoneType|got None|environment|not set|required`

// setVariables takes those of the project's example files, and makes up those that are still missed.
// Outside a sandbox it does not, since an example may name a real server.
func (r *remedy) setVariables() bool {
	if sandbox.Available() != nil || len(r.named(wantOfVariables)) == 0 {
		return false
	}
	var variables []string
	for _, file := range r.exampleEnvs() {
		variables = append(variables, ci.Dotenv(r.text(file))...)
	}
	for _, name := range r.missedVariables() {
		variables = append(variables, name+"="+r.madeUp(name))
	}
	had := len(r.Vars)
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		if !slices.ContainsFunc(r.Vars, func(other string) bool { return strings.HasPrefix(other, name+"=") }) {
			r.Vars = append(slices.Clip(r.Vars), variable)
		}
	}
	r.From.Vars.Remedied = r.From.Vars.Remedied || len(r.Vars) > had
	return len(r.Vars) > had
}

func (r *remedy) text(file string) string {
	content, _ := r.snapshot.Read(file)
	return repo.Text(content)
}

// exampleEnvs lists the files of variables in the project's folder and above it, those for tests first.
func (r *remedy) exampleEnvs() (files []string) {
	for _, purpose := range []string{"test|tests|testing|ci", "example|sample|template|dist|default|defaults", "dev|development|local"} {
		name := regexp.MustCompile(`^(\.?(dot\.?)?env([-_.]\w+)?[-_.](` + purpose + `)([-_.]\w+)?|\.?(` + purpose + `)([-_.]\w+)?[-_.]env)$`)
		for _, file := range r.snapshot.Files() {
			if dir := path.Dir(file.Path); (dir == "." || dir == r.Root || dir == r.Dir) && name.MatchString(path.Base(file.Path)) && !repo.IsPython(file.Path) {
				files = append(files, file.Path)
			}
		}
	}
	return files
}

// missedVariables names those that the complaints do, those from which settings of these names are read, and the others that the same modules read with no default.
func (r *remedy) missedVariables() []string {
	names := r.named(missingVariable + `|\b([A-Z_]*(?:SECRET|TOKEN|PASSWORD|KEY)[A-Z_]*)\b`)
	required := regexp.MustCompile(`(?:environ\[|\b(?:env|config)(?:\.\w+)?\()\s*["']([A-Z][A-Z\d_]+)["']\s*(?:\][^=]{2}|\))`)
	renamed := regexp.MustCompile(`(?m)^([A-Z_]+) = os\.(?:getenv|environ\.get)\(["']([A-Z_]+)["']\)`)
	var more []string
	for _, file := range r.snapshot.Files() {
		if !file.Python || len(names) == 0 {
			continue
		}
		text := r.text(file.Path)
		if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(text, name) }) {
			for _, match := range renamed.FindAllStringSubmatch(text, 1000) {
				if slices.Contains(names, match[1]) {
					more = append(more, match[2])
				}
			}
			var own []string
			for _, match := range required.FindAllStringSubmatch(text, 100) {
				own = append(own, match[1])
			}
			if slices.ContainsFunc(own, func(name string) bool { return slices.Contains(names, name) }) {
				more = append(more, own...)
			}
		}
	}
	return slices.DeleteFunc(distinct(names, more), func(name string) bool { return isSettings(name + "=") })
}

// ofDatabase starts the name of a variable that says where a database is.
const ofDatabase = `(DB|DATABASE|POSTGRES|PG|MYSQL|SQL)_?`

// madeUp gives a value of the kind that a variable's name suggests. The servers that it names are started once they are missed.
func (r *remedy) madeUp(name string) string {
	database := config.TestService{Kind: config.Postgres, Host: "localhost", Port: config.Postgres.Port(), User: "postgres", Database: "postgres"}
	if i := slices.IndexFunc(r.Services, func(s config.TestService) bool { return s.Kind != config.Redis }); i >= 0 {
		database = r.Services[i]
	}
	url := strings.Replace(database.String(), "postgres:", "postgresql:", 1)
	if !slices.ContainsFunc(strings.Fields("psycopg psycopg2 psycopg2-binary asyncpg mysqlclient pymysql"), func(driver string) bool { return r.Env.Installed[driver] != "" }) {
		url = "sqlite:////tmp/tests.sqlite3"
	}
	for _, kind := range [][2]string{
		{ofDatabase + `(URL|URI|DSN)$`, url}, {`(REDIS|BROKER|CACHE).*UR[LI]$`, "redis://localhost:6379/0"}, {`UR[LI]$`, "http://localhost"},
		{ofDatabase + `PORT$`, strconv.Itoa(database.Port)},
		{`REDIS.*PORT$`, "6379"}, {`(HOSTS?|HOSTNAME|DOMAIN|SERVER)$`, "localhost"}, {`DSN$`, ""},
		{ofDatabase + `USER(NAME)?$`, cmp.Or(database.User, "postgres")}, {ofDatabase + `(NAME|DB|DATABASE)$`, cmp.Or(database.Database, "postgres")},
		{ofDatabase + `PASS(WORD)?$`, cmp.Or(database.Password, "for-tests")}, {`SECRET|KEY|TOKEN|PASSWORD`, "for-tests"},
		{`DEBUG$|(^|_)(USE|ENABLED?|IS)(_|$)`, "0"}, {`(PORT|SIZE|TIMEOUT|LIMIT|SECONDS)$`, "8000"}, {`(DIR|ROOT|PATH|FOLDER)$`, "/tmp"}, {`EMAIL$`, "tests@example.com"},
	} {
		if regexp.MustCompile(kind[0]).MatchString(name) {
			return kind[1]
		}
	}
	return "test"
}

// copyExamples puts in place the file of settings that is missed, where the repository has an example of it.
func (r *remedy) copyExamples() (copied bool) {
	example := regexp.MustCompile(`[-_.](example|sample|dist|template|tmpl)(\.\w+)?$|(^|/)(example|sample)[-_.]|(\.py)\.(ci|test|dev|default)$`)
	if sandbox.Available() != nil {
		return false
	}
	for _, file := range r.snapshot.Files() {
		target := example.ReplaceAllString(file.Path, "$2$3$5")
		if target == file.Path || !r.snapshot.Vacant(target) {
			continue
		}
		step := ci.Step{Dir: ".", Script: "cp " + quoted(file.Path) + " " + quoted(target)}
		name := regexp.QuoteMeta(path.Base(target))
		if stem, ok := strings.CutSuffix(path.Base(target), ".py"); ok {
			name = regexp.QuoteMeta(stem) + `(?:\.py|')`
		}
		if len(r.named(`['/. ]`+name)) > 0 && r.addStep(0, step) {
			copied = true
		}
	}
	return copied
}
