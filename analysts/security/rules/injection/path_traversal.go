package injection

import (
	"cmp"
	"slices"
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
			return extractsByHand(found, site) || savesUnderSentName(found, site) || savesAsTold(found, site) || found.Entry.Kind == flow.Public && len(found.Calls) == 0 && confinesInVain(site) ||
				found.Entry.Kind == ownTool && strings.Contains(found.Text, "/"+flow.TaintedHole) && !looksForDots(rule.Region(site))
		},
		On:    []syntax.Kind{syntax.Call},
		Check: checkPrefix,
		Meant: func(found flow.Flow, site syntax.Node) bool {
			return (namesBothParts(found) || readsFarAway(found, site)) && !confinesInVain(site) || isToolsPurpose(found)
		},
		Doubt: doubtPath,
		Once:  true,
	}
}

// narrowPath tells a path from an uploaded file, where a library takes either.
func narrowPath(u flow.Use) *flow.Value {
	switch {
	case u.Kind == flow.Untraced && !unpacksTo(u) && !joinsCut(u) && !writesAsNamed(u):
		return nil
	case u.Callee == "django.views.static.serve" && !u.Site.Argument(2, "document_root").OK():
		return nil // a pattern's own arguments give the folder
	case u.Form == "if-joined":
		return u.Operand.Joined()
	case u.Operand.Name() == "io.StringIO", u.Operand.IsMapping(), u.Operand.IsInstance():
		return nil
	case u.Form == "upload" && (u.Site.Argument(-1, "save").OK() || u.Argument("1") != nil && u.Argument("1").Constant() == nil): // Django's fields and storages check the name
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

// namesBothParts reports whether one call gives a public function both a folder and a name in it, as they are.
func namesBothParts(found flow.Flow) bool {
	return found.Entry.Kind == flow.Public && found.Whole && strings.HasPrefix(found.Text, flow.TaintedHole+"/") &&
		!strings.Contains(found.Entry.Symbol, ".") && !naming.SpeaksOf(found.Source, "url uri")
}

// readsFarAway reports whether a caller's argument comes by a long way to a read in a folder that a caller names too.
func readsFarAway(found flow.Flow, site syntax.Node) bool {
	const longPath = 10
	return found.Entry.Kind == flow.Public && strings.HasPrefix(found.Text, flow.TaintedHole+"/") && len(found.Path) > longPath && !changesFiles(site)
}

// unpacksTo reports whether a function that unpacks or downloads writes a file whose name, which it did not choose, it has joined to a folder.
func unpacksTo(u flow.Use) bool {
	function := u.Site.Enclosing(syntax.Function)
	return strings.HasSuffix(u.Operand.Text(), "/"+flow.TaintedHole) && writesFile(u.Site) &&
		naming.SpeaksOf(function.Name()+" "+function.Enclosing(syntax.Class).Name(), "extract extractor unpack unpacker unzip untar decompress download downloader") &&
		!naming.Mentions(function, "basename sanitize sanitise secure safe slugify hexdigest uuid4 commonpath")
}

func changesFiles(call syntax.Node) bool {
	return writesFile(call) || naming.Among(call.Name(), "remove unlink rmtree copy copy2 copyfile move")
}

// confinesInVain reports whether a site's function tests that a path lies within a folder, and resolves no path. ".." passes such a test.
func confinesInVain(site syntax.Node) bool {
	region := rule.Region(site)
	return rule.Calls(region, "commonpath is_relative_to") && !rule.Uses(region, resolvers+" parts pardir") && !namesParent(region)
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

// extractsByHand reports whether one module lists an archive's members and writes them, with no sign of a check on their names on the way.
func extractsByHand(found flow.Flow, site syntax.Node) bool {
	if found.Entry.Kind != "archive-member" || slices.ContainsFunc(found.Path, func(hop audit.Hop) bool { return hop.File != found.File }) {
		return false
	}
	regions := []syntax.Node{rule.Region(site)}
	for function := range site.Tree().Root().Find(syntax.Function) {
		if function != regions[0] && slices.ContainsFunc(found.Path, func(hop audit.Hop) bool { return function.Line() <= hop.Line && hop.Line <= function.EndLine() }) {
			regions = append(regions, function)
		}
	}
	return (len(regions) == 1 || writesFile(site)) &&
		!slices.ContainsFunc(regions, func(code syntax.Node) bool { return looksForDots(code) || testsResolved(code) })
}

func testsResolved(code syntax.Node) bool {
	return rule.Uses(code, "realpath resolve") && rule.Uses(code, "startswith parent dirname parts")
}

// savesAsTold reports whether a file is written into a folder under the name that a response's header or a listing gives it.
func savesAsTold(found flow.Flow, site syntax.Node) bool {
	if found.Entry.Kind != "response" || !strings.Contains(found.Text, "/"+flow.TaintedHole) || !writesFile(site) {
		return false
	}
	isNamed := strings.HasSuffix(found.Text, "/"+flow.TaintedHole) && len(found.Calls) <= 1 && found.Keyed && slices.ContainsFunc(found.Path, func(hop audit.Hop) bool {
		return hop.File == found.File && naming.SpeaksOf(hop.Note, "filename name path")
	})
	region := rule.Region(site)
	return naming.SpeaksOf(found.Source, "disposition objects blobs paginate") || (isNamed || naming.Mentions(region, "disposition")) && !looksForDots(region)
}

// savesUnderSentName reports whether a file is written into a folder under the name that an upload or an attachment came with.
func savesUnderSentName(found flow.Flow, site syntax.Node) bool {
	return found.Entry.Kind == flow.Public && found.Member() == "filename" && strings.HasSuffix(found.Text, "/"+flow.TaintedHole) &&
		naming.SpeaksOf(found.Source, "upload uploads uploaded attachment attachments file files part msg message mail") && writesFile(site) && !looksForDots(rule.Region(site))
}

func doubtPath(app *rule.Application, f *audit.Finding) string {
	return cmp.Or(app.CheckOnPath(f, "commonpath commonprefix is_relative_to safe_join"), rule.When(!isNameInFolder(app, f), app.Configures(f)))
}

// isNameInFolder reports whether the code at a sink joins the data to a folder of its own choice, which it is then meant to stay in.
func isNameInFolder(app *rule.Application, f *audit.Finding) bool {
	return len(f.Facts.Tainted) > 0 && !slices.ContainsFunc(f.Facts.Tainted, func(part audit.Span) bool { return !isJoinedOn(app.Site(f).Tree().At(part)) })
}
