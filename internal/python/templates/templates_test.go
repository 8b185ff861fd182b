package templates

import (
	"fmt"
	"maps"
	"sentinel/internal/markup"
	"slices"
	"strings"
	"testing"
)

func describe(outputs []Output) string {
	var all []string
	for _, o := range outputs {
		how := []string{"", "safe", "off"}[o.Exposure]
		if how == "" {
			continue
		}
		all = append(all, strings.TrimSpace(fmt.Sprintf("%s %s %s", strings.Join(o.Path, "."), how, o.Through)))
	}
	return strings.Join(all, ", ")
}

func setOf(files map[string]string) *Set {
	return NewSet(slices.Sorted(maps.Keys(files)), func(file string) string { return files[file] })
}

func TestOutputs(t *testing.T) {
	for text, want := range map[string]string{
		`{{ a }} {{ b.c|safe }} {{- d["e"].0 | safe -}}`:                                                           "b.c safe, d.e.* safe",
		`{{ a|escape|linebreaks|safe }} {{ b|tojson|safe }} {{ c|safe|e }} {{ "<br>"|safe }}`:                      "c safe",
		`{{ a|markdown|safe }} {{ clean(b)|safe }} {{ url_for("x", q=c)|safe }}`:                                   "a safe markdown, b safe clean",
		`{{ (a if b > 1 else c)|safe }} {{ d ~ e|safe }} {{ f|default:g|safe }}`:                                   "a safe, c safe, e safe, f safe, g safe",
		`{{ request.args.get("q")|safe }} {{ (a == b)|safe }} {{ request.GET.urlencode|safe }}`:                    "request.args.q safe",
		`{# {{ a|safe }} #}{% comment %}{{ b|safe }}{% endcomment %}{% raw %}{{ c|safe }}{% endraw %}{{ d|safe }}`: "d safe",
		`{% for k, v in a.items() %}{{ v.name|safe }}{% endfor %}{{ v|safe }}`:                                     "a.*.name safe, v safe",
		`{% with b=a.x c="1" %}{{ b|safe }}{{ c|safe }}{% endwith %}{% with a.y as d %}{{ d|safe }}{% endwith %}`:  "a.x safe, a.y safe",
		`{% set b = a|safe %}{{ b }}{% url "x" as c %}{{ c|safe }}`:                                                "a safe",
		`{% autoescape off %}{{ a }}{{ b|e }}{% endautoescape %}{{ c }}`:                                           "a off",
		`{% macro m(a, b=1) %}{{ a }}{{ b|safe }}{% endmacro %}{{ m(x, y) }}{{ m(z) }}{{ m(w|safe, b=v) }}`:        "y safe, w safe, v safe",
		`{% macro m(a) %}{{ m(a.b) }}{{ a|safe }}{% endmacro %}{{ m(x) }}`:                                         "x.b safe, x safe",
	} {
		if got := describe(Inline(text)); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestStanding(t *testing.T) {
	s := setOf(map[string]string{"a.html": `<input value={{ a }} id="{{ b }}"><a {% if x > 1 %}href="{% url 'c' %}?q={{ c }}"{% endif %}>
		<a href="{{ d }}" onclick="go('{{ e }}')">{# <script> #}{{ f }}<script>g({{ g }}, "{{ h }}")`})
	var got []markup.Place
	for _, o := range s.Outputs("a.html") {
		got = append(got, s.Standing(o.Place))
	}
	if want := []markup.Place{markup.Tag, markup.Text, markup.Text, markup.Link, markup.Script, markup.Text, markup.Script, markup.ScriptString}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTemplatesUseOneAnother(t *testing.T) {
	s := setOf(map[string]string{
		"shop/templates/base.html": `{% block a %}{{ replaced|safe }}{% endblock %}{% block b %}{{ kept|safe }}{% endblock %}{{ top|safe }}`,
		"blog/templates/base.html": `{{ far|safe }}`,
		"shop/templates/row.html":  `{{ row|safe }}{% include "row.html" %}`,
		"shop/templates/ui.html":   `{% macro bold(t) %}{{ inner(t) }}{% endmacro %}{% macro inner(u) %}{{ u|safe }}{% endmacro %}`,
		"shop/templates/page.html": `{% extends "base.html" %}{% import "ui.html" as ui %}{% from "ui.html" import bold as b %}{{ outside|safe }}
			{% block a %}{% include "row.html" with row=item.name %}{% include "row.html" only %}{% endblock %}
			{% block b %}{{ super() }}{{ ui.bold(x) }}{{ b(y) }}{% endblock %}{% block unused %}{{ never|safe }}{% endblock %}`,
		"shop/templates/admin.html": `{% extends "admin/base.html" %}{% block any %}{{ shown|safe }}{% endblock %}`,
	})
	outputs := s.Outputs(s.Find("page.html", "shop/views.py"))
	if got := describe(outputs); got != "item.name safe, kept safe, x safe, y safe, top safe" {
		t.Fatal(got)
	}
	if o := outputs[0]; o.File != "shop/templates/row.html" || o.Via[0].File != "shop/templates/page.html" || !o.Shows([]string{"item"}) || o.Shows([]string{"item", "id"}) {
		t.Errorf("%+v", o)
	}
	if got := describe(s.Outputs("shop/templates/admin.html")); got != "shown safe" {
		t.Error(got)
	}
}

func TestWorkIsBounded(t *testing.T) {
	files := map[string]string{}
	for i := range 15 {
		files[fmt.Sprint(i, ".html")] = strings.Repeat(fmt.Sprintf(`{%% include "%d.html" %%}`, i+1), 10)
	}
	s := setOf(files)
	if s.Outputs("0.html"); !slices.Equal(s.Unfinished, []string{"0.html"}) {
		t.Error(s.Unfinished)
	}
}

func FuzzInline(f *testing.F) {
	f.Add(`{% extends "a" %}{% macro m(a) %}{{ m(a[0]|f:b) }}{% endmacro %}{% for a in b %}<a b={{ c }}><script>{{ d|safe }}{% endfor %}`)
	f.Add(`{% block a %}{{ super() }}{% block a %}{% with x as y %}{% set a %}{% call(a) m() %}{{ ((( }}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, o := range Inline(text) {
			if !strings.HasSuffix(text[o.Span.Start:o.Span.End], "}") || len(o.Path) == 0 {
				t.Errorf("%+v", o)
			}
		}
	})
}
