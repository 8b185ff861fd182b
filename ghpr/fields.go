package ghpr

import (
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// readFields names every field that this package reads from an answer or a webhook, at any depth.
// GitHub changes the types of other fields, and go-github fails a whole call over one that it cannot decode.
var readFields = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for name := range strings.FieldsSeq(`
		id name full_name owner private archived default_branch pushed_at permissions login type slug
		account suspended_at events installations repositories token expires_at client_id client_secret webhook_secret pem
		ref object sha tree path mode size truncated message parents merge_base_commit files filename patch
		number title body state draft html_url user author_association head base repo mergeable created_at updated_at merged_at
		event label requested_reviewer requested_team items incomplete_results
		check_runs external_id output annotations_count app status conclusion check_suite statuses context
		commit_id line start_line in_reply_to_id permission
		action installation sender repository deleted after pull_request check_run head_branch head_sha branches issue comment`) {
		names[name] = true
	}
	return names
})

// pruned leaves out of a JSON document the fields that we do not read.
func pruned(document []byte) []byte {
	if !gjson.ValidBytes(document) {
		return document
	}
	return appendPruned(nil, gjson.ParseBytes(document), false)
}

// appendPruned keeps whole a table of permissions, whose keys are data.
func appendPruned(out []byte, value gjson.Result, whole bool) []byte {
	if whole || value.Type != gjson.JSON {
		return append(out, value.Raw...)
	}
	brackets := "[]"
	if value.IsObject() {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	start := len(out)
	for key, inner := range value.ForEach {
		if value.IsObject() && !readFields()[key.Str] {
			continue
		}
		if len(out) > start {
			out = append(out, ',')
		}
		if value.IsObject() {
			out = append(append(out, key.Raw...), ':')
		}
		out = appendPruned(out, inner, key.Str == "permissions")
	}
	return append(out, brackets[1])
}
