package ci

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"sentinel/internal/repo"
)

// image is what a Dockerfile says of how the repository's code runs.
type image struct {
	python     string   // as a tag, such as "3.12-slim"
	entrypoint []string // with the repository's own path of its script
}

// ImagePythons gives the Python of the Dockerfile in a folder or at the top, if there is one.
func ImagePythons(snapshot *repo.Snapshot, dir string) []string {
	s := (&reader{snapshot, maxStatements}).newShell(dir)
	file, _ := s.first(dir, "Dockerfile")
	s.usePython(s.image(cmp.Or(file, "Dockerfile")).python)
	return s.job.Pythons
}

func (s *shell) usePython(tag string) {
	if len(s.job.Pythons) == 0 {
		s.job.addPython(strings.ReplaceAll(tag, "-", " "))
	}
}

func (s *shell) image(file string) (i image) {
	s.left -= 20
	known := map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(s.text(file), "\\\n", " ")) {
		instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		fields := strings.Fields(strings.ReplaceAll(interpolate(rest, known), `"`, ""))
		switch strings.ToUpper(instruction) {
		case "ARG":
			for name, value := range byName(fields) {
				known[name] = value
			}
		case "FROM":
			for _, field := range fields {
				if name, tag := imageName(field); name == "python" || strings.HasPrefix(tag, "python") {
					i.python = tag
				}
			}
		case "ENTRYPOINT":
			if i.entrypoint = nil; json.Unmarshal([]byte(rest), &i.entrypoint) != nil {
				i.entrypoint = fields
			}
		}
	}
	return i
}

// within finds, by the longest end of its path, the repository's copy of a file that an image holds.
func (s *shell) within(name string) string {
	for rest := name; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		if _, ok := s.snapshot.Stat(s.resolve("./" + rest)); ok {
			return path.Join(".", rest)
		}
	}
	return ""
}

// contained follows a command in an image that is built from the repository. A word that
// is no program goes to the image's entry point, which otherwise only waits and starts it.
func (s *shell) contained(dockerfile string, command []string) {
	i := s.image(dockerfile)
	if s.usePython(i.python); len(command) == 0 {
		return
	}
	if entry := s.within(cmp.Or(i.entrypoint...)); entry != "" && among(command[0], "test tests pytest") {
		if s.child().script(s.resolve(entry), command); s.job.Test.Runner != Unknown {
			return
		}
	}
	if own := s.within(command[0]); path.IsAbs(command[0]) && own != "" {
		command = append([]string{"./" + own}, command[1:]...)
	}
	s.run(quoted(command))
}
