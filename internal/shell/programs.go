package shell

import (
	"path"
	"strings"
)

// operands says what a program takes the words for that are no options.
type operands uint8

const (
	asData       operands = iota
	asScript              // the first is its program's text, unless an option gave that
	asScriptFile          // the first names its program's file, and the rest belong to that
	asCode                // all are run, here or on another machine
	asCommand             // they are another command
)

// program says how a program reads its arguments. Lists of options are separated by spaces.
type program struct {
	operands operands
	valued   string // the options that take data
	code     string // the options that take code
	// flags lists the options without a value of a program that has dangerous ones, which run
	// something or write somewhere. There no other option is understood. It is empty for the rest.
	flags   string
	skips   int  // the operands before a command
	ends    bool // it takes "--" for the end of its options
	answers bool // it writes its arguments out
}

// known describes a program, if we know it.
func known(word string) (program, bool) {
	name := strings.TrimSuffix(path.Base(word), ".exe")
	if base := strings.TrimRight(name, "0123456789."); among(base, "python pypy perl ruby php lua node ksh") {
		name = base
	}
	for _, table := range []func(string) (program, bool){utility, dangerous, interpreter, launcher} {
		if p, ok := table(name); ok {
			return p, true
		}
	}
	return program{}, false
}

// utility knows the programs that have no option which runs anything.
func utility(name string) (program, bool) {
	switch name {
	case "cat", "wc", "dirname", "realpath", "readlink", "md5sum", "sha1sum", "sha256sum", "sha512sum", "cksum",
		"rm", "rmdir", "rev", "tr", "tee", "gunzip", "zcat", "bzip2", "bunzip2":
		return program{ends: true}, true
	case "ls":
		return program{ends: true, valued: "-I -T -w"}, true
	case "head", "tail":
		return program{ends: true, valued: "-n -c -s --lines --bytes"}, true
	case "grep", "egrep", "fgrep", "zgrep":
		return program{ends: true, valued: "-e -f -m -A -B -C -d -D --regexp --file"}, true
	case "cut":
		return program{ends: true, valued: "-b -c -d -f"}, true
	case "stat":
		return program{ends: true, valued: "-c -f --format"}, true
	case "du", "df":
		return program{ends: true, valued: "-B -d -t -X"}, true
	case "file":
		return program{ends: true, valued: "-e -f -F -m -P"}, true
	case "cp", "mv", "ln":
		return program{ends: true, valued: "-S -t"}, true
	case "mkdir":
		return program{ends: true, valued: "-m"}, true
	case "touch":
		return program{ends: true, valued: "-d -r -t"}, true
	case "uniq":
		return program{ends: true, valued: "-f -s -w"}, true
	case "base64", "fold":
		return program{ends: true, valued: "-w"}, true
	case "gzip", "tac", "basename":
		return program{ends: true, valued: "-S -s"}, true
	case "diff", "cmp":
		return program{ends: true, valued: "-C -U -I -x -X -W -L"}, true
	case "echo", "printf":
		return program{answers: true}, true
	case "ping", "ping6", "traceroute", "tracepath", "nslookup", "dig", "host", "whois", "getent", "id", "which", "whereis", "date", "cal",
		"uname", "uptime", "whoami", "hostname", "pwd", "cd", "ps", "pgrep", "pkill", "kill", "sleep", "seq", "true", "false", "test", "chmod", "chown",
		"nl", "paste", "od", "xxd", "hexdump", "strings", "tree", "unzip", "netstat", "cowsay", "figlet", "fortune", "pdftotext", "pdfinfo", "ffprobe":
		return program{}, true
	}
	return program{}, false
}

// dangerous knows the programs that take data, but have options that run something or write somewhere.
func dangerous(name string) (program, bool) {
	switch name {
	case "sort":
		return program{ends: true, valued: "-k -t -o", flags: "-b -f -g -h -n -r -s -u -V"}, true
	case "tar":
		return program{ends: true, valued: "-f -C --file --directory --exclude", code: "-I --to-command --use-compress-program --checkpoint-action",
			flags: "-c -x -t -r -z -j -J -v -p -O"}, true
	case "zip":
		return program{valued: "-P -x", code: "-TT --unzip-command", flags: "-r -q -j -9"}, true
	case "curl":
		return program{ends: true, valued: "-o -m -A -H -X -u --output --max-time --connect-timeout",
			flags: "-s -S -L -I -i -f -k -v -O --silent --head --location --fail"}, true
	case "wget":
		return program{ends: true, valued: "-O -P -T -t -U", code: "-e --use-askpass", flags: "-q -c -nv --quiet --spider"}, true
	case "nmap":
		return program{ends: true, valued: "-p --top-ports", code: "--script", flags: "-sn -sP -sS -sT -sU -sV -Pn -F -O -A -n -v -T3 -T4 --open"}, true
	case "find":
		return program{valued: "-name -iname -path -ipath -type -maxdepth -mindepth -mtime -mmin -size -user", flags: "-print -print0 -not -o -a -empty -ls"}, true
	case "git clone", "git ls-remote":
		return program{ends: true, valued: "-b --branch --depth", code: "-u --upload-pack -c --config", flags: "-q --quiet --bare --mirror --single-branch --heads --tags"}, true
	case "git commit":
		return program{ends: true, valued: "-m --message --author", flags: "-a -q"}, true
	case "git log", "git diff", "git show", "git blame": // here "--" comes only before paths
		return program{valued: "-n --format --pretty --author --grep --since --until", flags: "-p --oneline --stat --name-only --follow"}, true
	case "git add":
		return program{ends: true, flags: "-A -f"}, true
	case "ffmpeg":
		return program{valued: "-i -ss -t -to -r -s -ar -ac -f -b:a -b:v -c -c:a -c:v -acodec -vcodec -vframes -loglevel", flags: "-y -n -vn -an"}, true
	case "convert", "magick", "identify":
		return program{valued: "-resize -thumbnail -quality -density -rotate -crop", flags: "-strip -verbose -auto-orient"}, true
	}
	return program{}, false
}

// interpreter knows the programs that run what they are given.
func interpreter(name string) (program, bool) {
	switch name {
	case "sh", "bash", "dash", "zsh", "ksh", "ash", "fish":
		return program{operands: asScriptFile, code: "-c", flags: "-e -l -u -x"}, true
	case "python", "pypy":
		return program{operands: asScriptFile, code: "-c -m", valued: "-W -X", flags: "-B -E -I -O -S -s -u"}, true
	case "perl", "ruby", "lua", "osascript", "Rscript":
		return program{operands: asScriptFile, code: "-e -E", flags: "-a -l -n -p -w"}, true
	case "node":
		return program{operands: asScriptFile, code: "-e -p --eval --print", flags: "--no-warnings"}, true
	case "php":
		return program{operands: asScriptFile, code: "-r", flags: "-n"}, true
	case "awk", "gawk", "mawk", "nawk":
		return program{operands: asScript, valued: "-F -v", code: "-f -e", flags: "--posix"}, true
	case "jq":
		return program{operands: asScript, code: "-f", flags: "-c -e -r -s"}, true
	case "sed":
		return program{operands: asScript, ends: true, code: "-e -f --expression", flags: "-n -E -r -i"}, true
	case "psql":
		return program{code: "-c --command", valued: "-d -h -p -U", flags: "-A -q -t"}, true
	case "mysql", "mariadb":
		return program{code: "-e --execute", valued: "-D -h -P -u", flags: "-B -N -s"}, true
	case "su", "runuser", "script":
		return program{code: "-c --command", flags: "-l -q"}, true
	case "cmd", "powershell", "pwsh", "eval", "source", ".", "ssh", "watch", "trap":
		return program{operands: asCode}, true
	}
	return program{}, false
}

// launcher knows the programs that run the command that follows their own arguments.
func launcher(name string) (program, bool) {
	switch name {
	case "sudo", "doas":
		return program{operands: asCommand, valued: "-u -g", flags: "-n -E -H"}, true
	case "env", "nohup", "exec", "command", "time", "setsid", "busybox":
		return program{operands: asCommand, code: "-S", flags: "-i -p"}, true
	case "nice":
		return program{operands: asCommand, valued: "-n", flags: "--help"}, true
	case "timeout":
		return program{operands: asCommand, skips: 1, valued: "-k -s", flags: "--foreground --preserve-status"}, true
	case "flock":
		return program{operands: asCommand, skips: 1, valued: "-w -E", code: "-c --command", flags: "-n -s -x"}, true
	}
	return program{}, false
}

func among(word, list string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(" "+list+" ", " "+word+" ")
}
