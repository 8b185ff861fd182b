package injection

import (
	"cmp"
	"strings"

	"sentinel/analysts/security/rule"
	"sentinel/audit"
	"sentinel/internal/python/flow"
	"sentinel/internal/python/naming"
	"sentinel/internal/python/syntax"
)

func pathTraversal() rule.Rule {
	return rule.Rule{
		Rule: audit.Rule{
			ID: "path-traversal", Title: "Path traversal", CWE: []int{22}, Severity: audit.High,
			Doc: "Request data decides which file is read, written or removed. With \"..\" or an absolute path it reaches " +
				"files outside the intended folder.",
			Advice: "Resolve the path and check that it lies within the folder, or use send_from_directory or " +
				"secure_filename.",
		},
		Watch:   rule.WatchPath,
		Aliases: "path traversal",
		Reaches: "a file's path",
		Flow:    flow.Rule{Context: flow.Path, IfFilled: []string{rule.Stored}, Forms: []string{"if-joined", "path-or-file", "upload"}, Narrow: narrowPath},
		Evident: func(found flow.Flow, site syntax.Node) bool {
			return extractsByHand(found, site) || savesAsTold(found, site)
		},
		On:    []syntax.Kind{syntax.Call},
		Check: checkPrefix,
		Doubt: doubtPath,
		Once:  true,
	}
}

// narrowPath tells a path from an uploaded file, where a library takes either.
func narrowPath(u flow.Use) *flow.Value {
	switch {
	case u.Kind == flow.Untraced && !unpacksTo(u) && !joinsStripped(u):
		return nil
	case u.Form == "if-joined":
		return u.Operand.Joined()
	case u.Operand.Name() == "io.StringIO", u.Operand.IsMapping(), u.Operand.IsInstance():
		return nil
	case u.Form == "upload" && (!u.Receiver.Tainted() || u.Receiver.IsInstance() || u.Receiver.NotUploaded().Tainted()):
		return nil
	case u.Site.Name() == "rmtree" && admitsItsFolder(rule.Region(u.Site)):
		return u.Operand.Unchecked()
	case u.Form == "path-or-file":
		return u.Operand.NotUploaded()
	}
	return u.Operand
}

// unpacksTo reports whether a function that unpacks or downloads writes a file whose name, which it did not choose, it has joined to a folder.
func unpacksTo(u flow.Use) bool {
	function := u.Site.Enclosing(syntax.Function)
	return strings.HasSuffix(u.Operand.Text(), "/"+flow.TaintedHole) && writesFile(u.Site) &&
		naming.SpeaksOf(function.Name()+" "+function.Enclosing(syntax.Class).Name(), "extract extractor unpack unpacker unzip untar decompress download downloader") &&
		!naming.Mentions(function, "basename sanitize sanitise secure safe slugify hexdigest uuid4 commonpath")
}

// joinsStripped reports whether a path is a variable that was joined from a folder and a text with its leading slashes
// taken off. The code then expects a path of someone else's choosing, and has left ".." in it.
func joinsStripped(u flow.Use) bool {
	function := rule.Region(u.Site)
	for strip := range function.Find(syntax.Call) {
		if slash, _ := strip.Argument(0, "").StringValue(); slash != "/" || !naming.Among(strip.Name(), "strip lstrip") {
			continue
		}
		isJoined := strip.Role() == syntax.FieldRight && strip.Parent().Operator() == "/" || strip.Previous().OK() && naming.Among(strip.Parent().Parent().Name(), "join joinpath")
		if isJoined && rule.Uses(u.Site, strip.Enclosing(syntax.Assignment).First().Text()) {
			return !looksForDots(function)
		}
	}
	return false
}

func looksForDots(code syntax.Node) bool {
	return rule.HasText(code, "..") || rule.Uses(code, "pardir commonpath commonprefix relative_to is_relative_to parents")
}

func writesFile(call syntax.Node) bool {
	for _, a := range call.Arguments() {
		if mode, _ := a.Value.StringValue(); call.Name() == "open" && naming.Among(mode, "w wb w+ wb+ w+b a ab x xb") {
			return true
		}
	}
	return naming.Among(call.Name(), "write_bytes write_text urlretrieve symlink download_file download_to_filename")
}

// admitsItsFolder reports whether code tests a path only for lying within a folder, which the folder itself does too.
func admitsItsFolder(code syntax.Node) bool {
	if !rule.Uses(code, "commonpath is_relative_to") || rule.Uses(code, "samefile parents parent sep match fullmatch isalnum") {
		return false
	}
	for comparison := range code.Find(syntax.Comparison) {
		if !rule.Uses(comparison, "commonpath method None") {
			return false
		}
	}
	return true
}

// extractsByHand reports whether one function lists an archive's members and writes them, with no sign of a check on their names.
func extractsByHand(found flow.Flow, site syntax.Node) bool {
	function := rule.Region(site)
	span := function.Span()
	return found.Entry.Kind == "archive-member" && found.Start.File == found.File && span.Start <= found.Start.Offset && found.Start.Offset < span.End &&
		!looksForDots(function) && !rule.Uses(function, "realpath resolve")
}

// savesAsTold reports whether a file is written into a folder under the name that a response's header or a bucket's listing gives it.
func savesAsTold(found flow.Flow, site syntax.Node) bool {
	return found.Entry.Kind == "response" && naming.SpeaksOf(found.Source, "disposition objects blobs paginate") &&
		strings.Contains(found.Text, "/"+flow.TaintedHole) && writesFile(site)
}

func doubtPath(app *rule.Application, f *audit.Finding) string {
	return cmp.Or(app.CheckOnPath(f, "commonpath commonprefix is_relative_to safe_join"), app.Configures(f))
}
