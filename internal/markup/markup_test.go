package markup

import "testing"

func TestAfter(t *testing.T) {
	for want, pages := range map[Place][]string{
		Text: {
			"", "a < b ", "<!DOCTYPE html><p class=a>", `<input value="`, `<p title='a > "b`, `<a href="/find?q=`, `<a href="https://`, `<img src="`, "<title>", "<textarea><script>",
			`<script>a = "</b>"</SCRIPT >`, "<!-- <script> -->", `<p onclick="a()" data-name = "`,
		},
		Script:       {"<script>load(", `<SCRIPT type=module>a = "<b>x</b>"; load(`, `<a onclick="go('`, `<iframe srcdoc="`},
		ScriptString: {`<script>a = "b\"`, "<script>a('"},
		Link:         {`<a href="`, `<a href=" javascript:go('/`, "<a href='\x00/", `<form action="ht`},
		Tag:          {"<", "<h", "<p ", "<p class=", "<p class=a", `<p a="b"`, "</"},
		Unclear:      {"<!-- ", "<style>a { color: ", `<p style="`, `<script src="/a/`, `<p x-data="`, `<p :class="`, `<meta content="0; url=`},
	} {
		for _, page := range pages {
			if got := After(page); got != want {
				t.Errorf("after %q: place %d, want %d", page, got, want)
			}
		}
	}
}

func FuzzAfter(f *testing.F) {
	f.Add(`<!-- a --><p a='b' c=d e><script>"\""</script><`)
	f.Fuzz(func(t *testing.T, page string) {
		if HasTag(page); After(page) == Text && After(page+"&lt;&quot;&#x27;") != Text {
			t.Fatal("escaped text leaves its place")
		}
	})
}
