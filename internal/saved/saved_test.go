package saved_test

import (
	"strings"
	"testing"

	"sentinel/audit"
	"sentinel/internal/saved"
)

func TestSpansMapToStoredBytes(t *testing.T) {
	for _, mark := range []string{"", "\ufeff", "\xff\xfe", "\xfe\xff"} {
		encode := saved.Open([]byte(mark)).Encode
		content := mark + encode("é😀\r\nsix==1\r\n")
		f := saved.Open([]byte(content))
		at := strings.Index(f.Text, "six")
		span := f.Stored(audit.Span{Start: at, End: at + 3})
		if content[span.Start:span.End] != encode("six") || f.Lines().At(at) != 2 || f.Newline() != "\r\n" {
			t.Errorf("with the mark %q, the span is %v", mark, span)
		}
	}
}
