package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"sentinel/internal/repo"
)

// indexes carries the operator's settings between pip and uv, neither of which
// reads the other's. A program's own settings win.
type indexes struct {
	pip     map[string]string // by option, such as "index-url"
	uv      string            // uv's default index
	noIndex bool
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
	return indexes{pip: pip, uv: uvIndex(), noIndex: noIndex}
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
	set("UV_EXTRA_INDEX_URL", strings.Join(strings.Fields(x.pip["extra-index-url"]), " "))
	set("UV_INSECURE_HOST", strings.Join(strings.Fields(x.pip["trusted-host"]), " "))
	set("UV_FIND_LINKS", strings.Join(slices.DeleteFunc(strings.Fields(x.pip["find-links"]), missingFolder), ","))
	set("SSL_CERT_FILE", cmp.Or(x.pip["cert"], os.Getenv("REQUESTS_CA_BUNDLE")))
	set("SSL_CLIENT_CERT", x.pip["client-cert"])
	set("ALL_PROXY", x.pip["proxy"])
	return env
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
	home, _ := os.UserHomeDir()
	native, _ := os.UserConfigDir()
	return []string{"/etc/xdg/pip/pip.conf", "/etc/pip.conf", filepath.Join("/", home, ".pip", "pip.conf"),
		filepath.Join(configHome(), "pip", "pip.conf"), filepath.Join("/", native, "pip", "pip.conf"), named}
}

func configHome() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join("/", home, ".config"))
}

// readPipFile adds the options of the [global] and [install] sections.
func readPipFile(text string, options map[string]string) {
	var section, option string
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch split := strings.IndexAny(trimmed, "=:"); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case trimmed[0] == '[':
			section, option = strings.Trim(trimmed, "[]"), ""
		case section != "global" && section != "install":
		case option != "" && (line[0] == ' ' || line[0] == '\t'):
			options[option] = strings.TrimSpace(options[option] + " " + trimmed)
		case split > 0:
			option = pipOption(trimmed[:split])
			options[option] = strings.TrimSpace(trimmed[split+1:])
		}
	}
}

func pipOption(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
}

// uvIndex is the default index that the operator has given uv, if any.
func uvIndex() string {
	index := cmp.Or(os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL"))
	for _, file := range []string{os.Getenv("UV_CONFIG_FILE"), filepath.Join(configHome(), "uv", "uv.toml"), "/etc/uv/uv.toml"} {
		var settings struct {
			URL   string `toml:"index-url"`
			Index []struct {
				URL     string
				Default bool
			}
		}
		content, _ := os.ReadFile(file)
		_ = toml.Unmarshal([]byte(repo.Text(content)), &settings) // uv reports a broken file
		for _, entry := range settings.Index {
			if entry.Default {
				index = cmp.Or(index, entry.URL)
			}
		}
		index = cmp.Or(index, settings.URL)
	}
	return index
}
