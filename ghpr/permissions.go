package ghpr

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/go-github/v60/github"
)

// permissions are what the App asks for. Issues are for labels and for commands in a PR's
// conversation, statuses for the verdict of the repository's own CI, and members to ask a team for a review.
func permissions() map[string]string {
	return map[string]string{
		"metadata": "read", "statuses": "read", "members": "read", "contents": "write", "pull_requests": "write", "issues": "write", "checks": "write",
	}
}

func events() []string {
	return []string{"push", "pull_request", "pull_request_review_comment", "issue_comment", "repository", "check_suite", "status"}
}

// Lacks is what an installation has not granted of what the App asks for today.
type Lacks struct {
	Permissions []string `json:"permissions,omitempty"` // as in "members: read"
	Events      []string `json:"events,omitempty"`
}

func lacksOf(i *github.Installation) (lacks Lacks) {
	var held map[string]string
	encoded, _ := json.Marshal(i.GetPermissions()) // a struct of optional strings
	_ = json.Unmarshal(encoded, &held)
	wanted := permissions()
	if i.GetAccount().GetType() == "User" {
		delete(wanted, "members") // only an organisation has any
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if held[name] != "write" && held[name] != wanted[name] {
			lacks.Permissions = append(lacks.Permissions, name+": "+wanted[name])
		}
	}
	lacks.Events = without(events(), i.Events)
	return lacks
}
