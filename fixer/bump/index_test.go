package bump_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sentinel/audit"
)

// releases is a small world of packages: a name, a version, then fields of its metadata.
const releases = `
pages 1.0 | marks>=1 | legacy | lingo; extra == "i18n"
pages 1.1 | marks>=1 | legacy | yanked
pages 1.2rc1 | marks>=1 | legacy
pages 1.2 | marks>=1 | legacy | lingo; extra == "i18n"
pages 2.0 | marks>=2 | tint; sys_platform == "win32" | words | lingo>=1; extra == "i18n"
pages 2.1 | marks>=2 | words | python>=3.11
marks 1.0
marks 2.0
marks 2.1
marks 3.0
legacy 1.0
tint 1.0
words 1.0
words 1.5
words 2.0 | python>=3.12
lingo 1.0
lingo 1.1
site 1.0 | pages<2
site 1.1 | pages<2
site 2.0 | pages>=2
site 3.0 | pages>=2
stuck 1.0 | pages<2
fresh 1.0 | uploaded 2020
fresh 1.1 | uploaded 2021
fresh 2.0 | uploaded 2999
`

// serveIndex serves those packages as wheels on pages of HTML, and makes that the operator's index.
func serveIndex(t *testing.T) string {
	t.Helper()
	pages, wheels := map[string]string{}, map[string][]byte{}
	for line := range strings.Lines(strings.TrimSpace(releases)) {
		fields := strings.Split(strings.TrimSpace(line), " | ")
		name, version, _ := strings.Cut(fields[0], " ")
		metadata, attributes := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\nSummary: The \"%[1]s\" package\nProvides-Extra: i18n\n", name, version), ""
		for _, field := range fields[1:] {
			if python, ok := strings.CutPrefix(field, "python"); ok {
				metadata, attributes = metadata+"Requires-Python: "+python+"\n", ` data-requires-python="`+html.EscapeString(python)+`"`
			} else if year, ok := strings.CutPrefix(field, "uploaded "); ok {
				attributes = ` data-upload-time="` + year + `-01-01T00:00:00Z"`
			} else if field == "yanked" {
				attributes = ` data-yanked=""`
			} else {
				metadata += "Requires-Dist: " + field + "\n"
			}
		}
		file := fmt.Sprintf("%s-%s-py3-none-any.whl", name, version)
		wheels["/files/"+file] = wheel(name+"-"+version, metadata)
		pages["/simple/"+name+"/"] += fmt.Sprintf("<a href=\"../../files/%s#sha256=%s\"%s>%[1]s</a>\n", file, audit.Hash(wheels["/files/"+file]), attributes)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, ok := pages[r.URL.Path]; ok {
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, page)
		} else if content, ok := wheels[r.URL.Path]; ok {
			_, _ = w.Write(content)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{"UV_DEFAULT_INDEX": server.URL + "/simple", "UV_CACHE_DIR": t.TempDir(), "PIP_FIND_LINKS": ""} {
		t.Setenv(name, value)
	}
	return server.URL
}

func wheel(stem, metadata string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, member := range [][2]string{{"METADATA", metadata}, {"WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}, {"RECORD", ""}} {
		size := uint64(len(member[1]))
		w, _ := archive.CreateRaw(&zip.FileHeader{
			Name: stem + ".dist-info/" + member[0], CRC32: crc32.ChecksumIEEE([]byte(member[1])), CompressedSize64: size, UncompressedSize64: size,
		})
		fmt.Fprint(w, member[1])
	}
	_ = archive.Close()
	return out.Bytes()
}
