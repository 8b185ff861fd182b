package security

import (
	"slices"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"sentinel/audit"
	"sentinel/internal/project/projecttest"
)

const pageView = "from flask import render_template, request\n\ndef page():\n    return render_template('a.html', name=request.args['name'])\n"

func TestATemplateInUTF16IsReadAndKeepsItsID(t *testing.T) {
	page, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("<p>é\r\n{{ name|safe }}\r\n")
	found := Flow().Detect(t.Context(), projecttest.Open(t, map[string]string{"app.py": pageView, "templates/a.html": page})).Findings
	released := audit.Finding{Analyst: audit.Security, Rule: "xss", File: "templates/a.html", Subject: "template-safe-variable"}
	if len(found) != 1 || found[0].Line != 2 || found[0].Evidence != "{{ name|safe }}" || found[0].Key() != released.Key() || found[0].Path[0].File != "app.py" {
		t.Errorf("%+v", found)
	}
}

func TestAnEditOfATemplateAloneIsSeenThroughTheCache(t *testing.T) {
	cache := t.TempDir()
	for _, step := range []struct {
		page string
		want []string
	}{{"{{ name }}", nil}, {"{{ name|safe }}", []string{"templates/a.html:001 xss"}}, {"{{ name|e }}", nil}} {
		p := open(t, map[string]string{"app.py": pageView, "templates/a.html": step.page}, cache)
		if got := places(Flow().Detect(t.Context(), p).Findings); !slices.Equal(got, step.want) {
			t.Errorf("%s: got %v", step.page, got)
		}
	}
}
