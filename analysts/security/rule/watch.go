package rule

// Watch names what a witness watches to show a rule's findings. How it does so stands under the same name in the witnesses' sinks.py.
type Watch string

// What witnesses can watch.
const (
	WatchSQL      Watch = "sql"
	WatchShell    Watch = "shell"
	WatchOption   Watch = "option"
	WatchCode     Watch = "code"
	WatchTemplate Watch = "template"
	WatchPath     Watch = "path"
	WatchArchive  Watch = "archive"
	WatchHTML     Watch = "html"
	WatchRedirect Watch = "redirect"
	WatchFetch    Watch = "fetch"
	WatchXML      Watch = "xml"
	WatchObject   Watch = "object"
	WatchSignIn   Watch = "sign-in"
	WatchOwner    Watch = "owner"
)
