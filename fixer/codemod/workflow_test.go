package codemod

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sentinel/audit"
)

func TestAWorkflowsExpressionMovesToTheEnvironment(t *testing.T) {
	const head, title = "jobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n", "${{ github.event.issue.title }}"
	const variable = "ISSUE_TITLE: " + title
	for _, c := range []struct{ steps, want, declined string }{
		{steps: `      - run: echo "a ` + title + `"`, want: "      - env:\n          " + variable + "\n        run: echo \"a ${ISSUE_TITLE}\""},
		{
			steps: "      - env:\n          A: b\n        run: |\n          # it's so\n          a='b " + title + "' c " + title,
			want:  "      - env:\n          " + variable + "\n          A: b\n        run: |\n          # it's so\n          a='b '\"${ISSUE_TITLE}\"'' c \"${ISSUE_TITLE}\"",
		},
		{steps: "      - run: python -c 'print(" + title + ")'", declined: "as code"},
		{steps: "      - shell: pwsh\n        run: echo " + title, declined: "POSIX"},
		{steps: "      - run: |\n          cat <<'END'\n          " + title, declined: "quoting"},
		{steps: "      - with:\n          script: " + title, declined: "not in a step's script"},
	} {
		for _, eol := range []string{"\n", "\r\n"} {
			text := strings.ReplaceAll(head+c.steps+"\n", "\n", eol)
			_, edits, err := passThroughEnvironment(audit.Finding{File: ".github/workflows/a.yml", Line: strings.Count(text, "\n")}, []byte(text))
			if err != nil || c.declined != "" {
				if err == nil || c.declined == "" || !strings.Contains(err.Error(), c.declined) {
					t.Errorf("%s: got %v, want %q", c.steps, err, c.declined)
				}
				continue
			}
			got, _ := audit.Apply([]byte(text), edits)
			if diff := cmp.Diff(strings.ReplaceAll(head+c.want+"\n", "\n", eol), string(got)); diff != "" {
				t.Error(diff)
			}
		}
	}
}
