package manifest

import (
	"iter"
	"path"
	"strings"
)

// logicalLines yields the offset and text of each line of a requirements file.
// Comments and continuations are blanked, so that offsets still hold.
func logicalLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var joined []byte
		start := 0
		for line := range strings.Lines(text) {
			code := strings.TrimRight(line[:commentStart(line)], " \t\r\n\u00a0")
			code, continued := strings.CutSuffix(code, `\`)
			joined = append(append(joined, strings.ReplaceAll(code, "\u00a0", "  ")...), strings.Repeat(" ", len(line)-len(code))...)
			if continued && start+len(joined) < len(text) {
				continue
			}
			if !yield(start, strings.TrimRight(string(joined), " ")) {
				return
			}
			start, joined = start+len(joined), joined[:0]
		}
	}
}

func commentStart(line string) int {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return i
		}
	}
	return len(line)
}

// readRequirements reads text that starts at an offset of the file.
func (f *File) readRequirements(text string, start int) {
	for offset, line := range logicalLines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "":
		case trimmed[0] == '-':
			f.readOption(trimmed)
		case isLocation(trimmed):
			f.readLocation(trimmed)
		default:
			f.readRequirementLine(line, start+offset)
		}
	}
}

func (f *File) readRequirementLine(line string, offset int) {
	requirement, options, _ := strings.Cut(strings.ReplaceAll(line, "\t", " "), " --")
	count := len(f.Requirements)
	f.add(requirement, offset, Requirement{Constraint: strings.HasPrefix(strings.ToLower(path.Base(f.Path)), "constraints")})
	if len(f.Requirements) == count {
		return
	}
	r := &f.Requirements[count]
	r.Span.End = offset + len(line)
	for word := range strings.FieldsSeq(strings.ReplaceAll(options, "=", " ")) {
		r.addHash(word)
	}
}

func (f *File) readOption(line string) {
	option, value := line[:min(2, len(line))], line[min(2, len(line)):]
	if option == "--" {
		end := strings.IndexAny(line+" ", " \t=")
		option, value = line[:end], line[end:]
	}
	value = strings.Trim(value, " \t=\"'")
	switch option {
	case "-r", "--requirement":
		f.Includes = append(f.Includes, f.resolve(value))
	case "-c", "--constraint":
		f.Constraints = append(f.Constraints, f.resolve(value))
	case "-e", "--editable":
		f.readLocation(value)
	case "-i", "--index-url", "--extra-index-url", "-f", "--find-links":
		f.OwnIndex = f.OwnIndex || !IsPyPI(value)
	}
}

// IsPyPI reports whether an index's address is the public one's.
func IsPyPI(address string) bool {
	address = strings.TrimRight(address, "/")
	return address == "https://pypi.org/simple" || address == "https://pypi.python.org/simple"
}

// resolve gives the path of a file that this one names. Nothing outside the repository gets a path inside it.
func (f *File) resolve(name string) string {
	if strings.Contains(name, "://") {
		return "a URL"
	}
	if name = strings.ReplaceAll(name, `\`, "/"); path.IsAbs(name) {
		return name
	}
	return path.Join(path.Dir(f.Path), name)
}

// isLocation reports whether a line is a URL, a path or an archive, and not a name.
func isLocation(line string) bool {
	first := line[:strings.IndexAny(line+" ", " \t@;[=<>")]
	return strings.ContainsAny(first, `/\:$`) || strings.HasPrefix(first, ".") ||
		strings.HasSuffix(first, ".whl") || strings.HasSuffix(first, ".tar.gz") || strings.HasSuffix(first, ".zip")
}

// readLocation notes a folder of the repository. pip takes it from where it runs, which we take to be the root.
func (f *File) readLocation(location string) {
	dir, extras, _ := strings.Cut(strings.TrimPrefix(location, "file:"), "[")
	extras, _, _ = strings.Cut(extras, "]")
	if dir = path.Clean(strings.TrimSpace(dir)); strings.HasPrefix(dir, "..") {
		dir = f.resolve(dir)
	}
	if !strings.ContainsAny(dir, ":$") && !path.IsAbs(dir) && !strings.HasPrefix(dir, "..") {
		f.Local = append(f.Local, Local{Dir: dir, Extras: names(extras)})
	}
}
