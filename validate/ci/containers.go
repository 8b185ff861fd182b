package ci

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"sentinel/internal/config"
)

// container is a service of a workflow or of Compose.
type container struct {
	Image       string
	Build       build
	Env         map[string]string
	Environment settings
	EnvFile     words `yaml:"env_file"`
	DependsOn   words `yaml:"depends_on"`
	Ports       words
	Command     words
}

// UnmarshalYAML also reads a container that is only its image's name.
func (c *container) UnmarshalYAML(node *yaml.Node) error {
	type fields container
	c.Image = node.Value
	_ = node.Decode((*fields)(c)) // a field of another shape is left empty
	return nil
}

// build says where a service's Dockerfile is.
type build struct{ Context, Dockerfile string }

// UnmarshalYAML also reads one that is only its folder.
func (b *build) UnmarshalYAML(node *yaml.Node) error {
	type fields build
	b.Context = node.Value
	_ = node.Decode((*fields)(b)) // it may be a scalar
	return nil
}

// words is a list that may be written as one value, or as the keys of a mapping.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
	}
	for i, item := range node.Content {
		if node.Kind == yaml.SequenceNode || i%2 == 0 {
			*w = append(*w, item.Value)
		}
	}
	return nil
}

// settings are variables, written as a mapping or as a list of NAME=value.
type settings map[string]string

func (s *settings) UnmarshalYAML(node *yaml.Node) error {
	var list []string
	if node.Decode(&list) != nil {
		return node.Decode((*map[string]string)(s))
	}
	*s = byName(list)
	return nil
}

func byName(variables []string) map[string]string {
	values := map[string]string{}
	for _, variable := range variables {
		if name, value, ok := strings.Cut(variable, "="); ok {
			values[name] = value
		}
	}
	return values
}

func imageName(image string) (name, tag string) {
	image, _, _ = strings.Cut(image, "@")
	name, tag, _ = strings.Cut(path.Base(image), ":")
	return name, tag
}

// ports reads a mapping such as "127.0.0.1:5433:5432/tcp". A port that Docker would choose is the container's own.
func ports(mapping string) (outer, inner string) {
	mapping, _, _ = strings.Cut(mapping, "/")
	parts := strings.Split(mapping, ":")
	inner = parts[len(parts)-1]
	return cmp.Or(parts[max(0, len(parts)-2)], inner), inner
}

// addContainer adds a container's server. Tests that run beside it, in a container too, use its own port.
func (j *Job) addContainer(host string, c container, beside bool) {
	name, _ := imageName(c.Image)
	port := ""
	if len(c.Ports) > 0 && !beside {
		port, _ = ports(c.Ports[0])
	}
	if !j.addServer(name, host, port, c.Env) && c.Image != "" && c.Build == (build{}) && !slices.Contains(j.Lacking, name) {
		j.Lacking = append(j.Lacking, name)
	}
}

// addServer adds the server of a name, if Sentinel can start it. Its settings are an image's variables
// or an action's inputs, which are told by their last word, as in POSTGRES_DB and "mysql root password".
func (j *Job) addServer(name, host, port string, settings map[string]string) bool {
	kind, ok := config.ServiceKindOf(name)
	if !ok {
		return false
	}
	s := config.TestService{Kind: kind, Host: host}
	root, separators := s, regexp.MustCompile(`[-_ ]`)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		parts, value := separators.Split(strings.ToLower(key), -1), settings[key]
		switch last := parts[len(parts)-1]; {
		case slices.Contains(parts, "empty") || slices.Contains(parts, "random") || slices.Contains(parts, "container"):
		case last == "password" && slices.Contains(parts, "root"):
			root.User, root.Password = "root", value
		case last == "password":
			s.Password = value
		case last == "user" || last == "username":
			s.User = value
		case last == "db" || last == "database":
			s.Database = value
		case last == "port":
			port = cmp.Or(port, value)
		}
	}
	if s.Port, _ = strconv.Atoi(port); s.Port == 0 {
		s.Port = kind.Port()
	}
	if kind == config.Postgres && s.Password != "" {
		s.User = cmp.Or(s.User, "postgres")
	}
	j.addService(s)
	if root.Port = s.Port; root.User != "" {
		j.addService(root)
	}
	return true
}

// docker follows Compose, and `docker run` of a server or of the repository's own image.
func (s *shell) docker(args []string) {
	if len(args) > 0 && args[0] == "compose" {
		s.compose(args[1:])
		return
	}
	if len(args) == 0 || !among(args[0], "run create") {
		return
	}
	options, rest := splitOptions(args[1:], "-e --env -p --publish --name -v --volume --network --health-cmd --health-interval --health-timeout --health-retries -w -u --user --entrypoint --env-file --hostname --link --net --workdir")
	if len(rest) == 0 {
		return
	}
	name, _ := imageName(rest[0])
	port, _ := ports(cmp.Or(options.all("-p", "--publish")...))
	vars := byName(options.all("-e", "--env"))
	if s.job.addServer(name, cmp.Or(append(options.all("--name"), "localhost")...), port, vars) {
		return
	}
	if options["-d"] != nil {
		s.job.addContainer(name, container{Image: rest[0]}, false)
		return
	}
	inner, steps, before := s.child(), len(s.job.Steps), s.job.Test.Runner
	for _, file := range options.all("--env-file") {
		inner.setAll(byName(Dotenv(s.text(s.resolve(file)))))
	}
	inner.setAll(vars)
	if inner.contained(s.resolve("Dockerfile"), rest[1:]); s.job.Test.Runner == before {
		s.job.Steps = s.job.Steps[:steps] // what it made ended with its container
	}
}
