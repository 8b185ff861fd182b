package shell

import (
	"strings"
	"testing"
)

func useOfHole(line *Line) Use {
	for _, w := range line.Words {
		if strings.ContainsRune(w.Text, Hole) {
			return w.Use()
		}
	}
	return Use{}
}

func TestRoles(t *testing.T) {
	for want, lines := range map[Role][]string{
		Data: {
			"wc -l @", "sudo -u www timeout 5 /bin/ls -la '@' 2>&1 | head -n 3", "cd /srv && grep -ie @ log || true", "echo @ >> notes.txt", "date > @",
			"awk -v n=@ '$1 == n' f", "awk '{print $1}' @", "cat @ | awk '{print $2}' | sed s/a/b/g", "python3.11 tool.py @", "./run.sh @",
			"tar czf out.tgz @", "git clone --depth 1 @", "find . -name @", "flock /tmp/lock cat @", "ping -c 1 @", "git log --oneline -- @",
		},
		Code: {
			"awk -F , '/@/ {print}' f", "perl -ne 'print if /@/' f", "python3.11 -u -c 'print(@)'", "flock /tmp/lock -c 'ls @'", "flock -n l -c @",
			"echo @ | sh", "echo @ | tr a b | sudo bash -", "sed s/@/x/ f", "sudo bash -lc 'ls @'", "ssh host ls @", "eval ls @", "sh @", "jq .@ f",
			"docker exec web sh -c 'ls @'", "echo @ | python3", "find . -exec sh -c 'ls @' \\;", "env A=b nice -n 3 sh -ec @", "echo @ | psql", "xargs sh -c @",
		},
		Program: {"@", "date | @ -x", "sudo @"},
		Unclear: {
			"tool @", "echo @ | xargs ls", "echo @ > run.sh", "echo @ > a.txt; sh a.txt", "$(echo @)", "(echo @) | sh", "{ true; echo @; } | sh",
			"A=@ ls", "sudo -i ls @", "git fetch @", "find @ -exec rm {} +", "sh -c 'eval $1' _ @", "echo @ | awk '{system($0)}'", "echo @ | sed s/a/b/e",
			"curl -K @", "echo @ | tee /etc/cron.d/job",
		},
	} {
		for _, text := range lines {
			if got := useOfHole(Scan(strings.ReplaceAll(text, "@", "\x00"))); got.Role != want {
				t.Errorf("%s: role %d by %q, want %d", text, got.Role, got.By, want)
			}
		}
	}
}

func TestEndOfOptions(t *testing.T) {
	for text, want := range map[string]string{
		"wc -l @": "@", "grep -i word @ | wc": "word", "grep @ f -i": "", "ping @": "", "head -n @ f": "none", "cat -- @": "none", "sed -n 1p @": "1p", "grep --context @ f": "",
	} {
		use, got := useOfHole(Scan(strings.ReplaceAll(text, "@", "\x00"))), ""
		if !use.MayBeOption {
			got = "none"
		} else if len(use.Operands) > 0 {
			got = strings.ReplaceAll(use.Operands[0].Text, "\x00", "@")
		}
		if got != want {
			t.Errorf("%s: -- goes before %q, want %q", text, got, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add("A=1 sudo tar czf 'a \x00' \"$b\" 2>&1 | (sh -c \\\n x) &> y\x01git")
	f.Fuzz(func(t *testing.T, text string) {
		for _, w := range Scan(text[:min(len(text), 400)]).Words {
			if w.Use(); w.From >= w.To || len(w.Text) != len(w.Kept) {
				t.Fatalf("%+v", w)
			}
		}
	})
}
