package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"sentinel/internal/python/ini"
	"sentinel/internal/repo"
)

// indexes carries the operator's settings between pip and uv, neither of which
// reads the other's. A program's own settings win.
type indexes struct {
	pip      map[string]string // by option, such as "index-url"
	uv       string            // uv's default index
	uvOthers []string
	noIndex  bool
}

func readIndexes() indexes {
	pip := map[string]string{}
	for _, file := range pipFiles() {
		content, _ := os.ReadFile(file)
		readPipFile(repo.Text(content), pip)
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if option, ok := strings.CutPrefix(name, "PIP_"); ok && value != "" {
			pip[pipOption(option)] = value
		}
	}
	noIndex := slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(pip["no-index"]))
	index, others := uvIndexes()
	return indexes{pip: pip, uv: index, uvOthers: others, noIndex: noIndex}
}

func (x indexes) forPip() []string {
	if x.uv == "" || x.pip["index-url"] != "" {
		return nil
	}
	return []string{"PIP_INDEX_URL=" + x.uv}
}

func (x indexes) forUV() []string {
	var env []string
	set := func(name, value string) {
		if value != "" && os.Getenv(name) == "" {
			env = append(env, name+"="+value)
		}
	}
	if x.uv == "" {
		set("UV_DEFAULT_INDEX", x.pip["index-url"])
	}
	set("UV_EXTRA_INDEX_URL", x.pip["extra-index-url"])
	set("UV_INSECURE_HOST", x.pip["trusted-host"])
	set("UV_FIND_LINKS", strings.Join(x.links(), ","))
	set("SSL_CERT_FILE", cmp.Or(x.pip["cert"], os.Getenv("REQUESTS_CA_BUNDLE")))
	set("SSL_CLIENT_CERT", x.pip["client-cert"])
	set("ALL_PROXY", x.pip["proxy"])
	return env
}

// links lists the operator's folders and pages of packages.
func (x indexes) links() []string {
	all := cmp.Or(strings.ReplaceAll(os.Getenv("UV_FIND_LINKS"), ",", " "), x.pip["find-links"])
	return slices.DeleteFunc(strings.Fields(all), missingFolder)
}

// missingFolder tells the links that pip passes over and uv would fail on.
func missingFolder(link string) bool {
	_, err := os.Stat(link)
	return err != nil && !strings.Contains(link, "://")
}

// pipFiles lists pip's settings files, weakest first.
func pipFiles() []string {
	named := os.Getenv("PIP_CONFIG_FILE")
	if named == os.DevNull {
		return nil
	}
	var files []string
	for _, dir := range filepath.SplitList(cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")) {
		files = append(files, filepath.Join(dir, "pip", "pip.conf"))
	}
	files = append(files, "/etc/pip.conf", "/Library/Application Support/pip/pip.conf")
	if _, err := os.Stat(named); err == nil {
		return append(files, named) // it takes the place of the user's own
	}
	home, _ := os.UserHomeDir()
	native, _ := os.UserConfigDir()
	return append(files, filepath.Join("/", home, ".pip", "pip.conf"),
		filepath.Join(configHome(), "pip", "pip.conf"), filepath.Join("/", native, "pip", "pip.conf"))
}

func configHome() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join("/", home, ".config"))
}

// readPipFile adds the options of the [global] and [install] sections.
func readPipFile(text string, options map[string]string) {
	sections := ini.Parse(text)
	for _, section := range []string{"global", "install"} {
		for name, value := range sections[section] {
			options[pipOption(name)] = strings.Join(strings.Fields(value), " ")
		}
	}
}

func pipOption(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
}

// uvIndexes gives the default index and the others that the operator has given uv.
func uvIndexes() (index string, others []string) {
	index = cmp.Or(os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL"))
	others = strings.Fields(os.Getenv("UV_INDEX") + " " + os.Getenv("UV_EXTRA_INDEX_URL"))
	for _, file := range []string{os.Getenv("UV_CONFIG_FILE"), filepath.Join(configHome(), "uv", "uv.toml"), "/etc/uv/uv.toml"} {
		var settings struct {
			URL   string   `toml:"index-url"`
			Extra []string `toml:"extra-index-url"`
			Index []struct {
				URL               string
				Default, Explicit bool
			}
		}
		content, _ := os.ReadFile(file)
		_ = toml.Unmarshal([]byte(repo.Text(content)), &settings) // uv reports a broken file
		for _, entry := range settings.Index {
			if entry.Default {
				index = cmp.Or(index, entry.URL)
			} else if !entry.Explicit {
				others = append(others, entry.URL)
			}
		}
		index, others = cmp.Or(index, settings.URL), append(others, settings.Extra...)
	}
	return index, others
}
