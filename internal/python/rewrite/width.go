package rewrite

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// The widths of PEP 8, of black and ruff, and the most that we write where nothing sets a limit.
const narrowWidth, defaultWidth, widestWidth = 79, 88, 120

var (
	widthSetting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^\s*(?:max[-_])?line[-_]length\s*=\s*["']?(\d+)`)
	})
	formatterSection = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^\[tool\.(?:black|ruff)(?:\.format)?\].*\n(?:[^\[\n].*\n?|\n)*`)
	})
	formatterHook = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[\s-]*id:\s*(?:black|ruff-format)\b`) })
	hookWidth     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`--line-length\W+(\d+)`) })
)

// settings yields the names and texts of the files that may set a file's style, nearest first.
func (f *File) settings(yield func(name, text string) bool) {
	for dir := path.Dir(f.Path); ; dir = path.Dir(dir) {
		for _, name := range []string{".ruff.toml", "ruff.toml", "pyproject.toml", ".pre-commit-config.yaml", "setup.cfg", ".flake8", ".isort.cfg", "tox.ini"} {
			if content, err := f.workspace.Snapshot.Read(path.Join(dir, name)); err == nil && !yield(name, string(content)) {
				return
			}
		}
		if dir == "." {
			return
		}
	}
}

// width gives the line length of the repository's formatter, else of its linter, else one that the file keeps to.
func (f *File) width() int {
	number := func(pattern *regexp.Regexp, text string) (n int) {
		if match := pattern.FindStringSubmatch(text); match != nil {
			n, _ = strconv.Atoi(match[1])
		}
		return n
	}
	formatted, linted := false, 0
	for name, text := range f.settings {
		own := 0
		switch name {
		case ".ruff.toml", "ruff.toml":
			top, _, _ := strings.Cut("\n"+text, "\n[")
			own, formatted = number(widthSetting(), top), formatted || strings.Contains(text, "[format]")
		case "pyproject.toml":
			own = number(widthSetting(), strings.Join(formatterSection().FindAllString(text, -1), "\n"))
			formatted = formatted || strings.Contains(text, "[tool.black]") || strings.Contains(text, "[tool.ruff.format]")
		case ".pre-commit-config.yaml":
			own, formatted = number(hookWidth(), text), formatted || formatterHook().MatchString(text)
		}
		if own > 0 {
			return own
		}
		if linted == 0 {
			linted = number(widthSetting(), text)
		}
		if linted == 0 && strings.Contains(text, "[tool.ruff") || strings.HasSuffix(name, "ruff.toml") {
			linted = defaultWidth
		}
	}
	switch {
	case formatted:
		return defaultWidth
	case linted > 0:
		return linted
	}
	return f.keptWidth()
}

// keptWidth gives the limit that a file's code keeps to. A comment, or a rare line that cannot be broken, may pass a formatter's.
func (f *File) keptWidth() int {
	const telling = 100 // lines, below which a file may be narrow by chance
	widths, longest := []int{0}, 0
	for line := range strings.Lines(f.Src) {
		code, _, _ := strings.Cut(line, "#")
		widths, longest = append(widths, columns(code)), max(longest, columns(line))
	}
	if longest <= narrowWidth && len(widths) > telling {
		return narrowWidth
	}
	slices.Sort(widths)
	if widths[len(widths)-1-len(widths)/(2*telling)] <= defaultWidth {
		return defaultWidth
	}
	return min(widths[len(widths)-1], widestWidth)
}

func columns(line string) int { return utf8.RuneCountInString(strings.TrimRight(line, "\r\n")) }
