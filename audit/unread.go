package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// namedInReason bounds a reason's length; Check.Unread has every file.
const namedInReason = 10

// Checked is the status of a check that ran and could not read some files,
// given as path and cause. With none, the check is OK.
func Checked(name CheckName, unread map[string]string) Check {
	if len(unread) == 0 {
		return Check{Name: name, Status: OK}
	}
	files := slices.Sorted(maps.Keys(unread))
	var named []string
	for _, file := range files[:min(len(files), namedInReason)] {
		named = append(named, fmt.Sprintf("%s (%s)", file, unread[file]))
	}
	reason := "could not read " + strings.Join(named, ", ")
	if more := len(files) - len(named); more > 0 {
		reason += fmt.Sprintf(" and %d more", more)
	}
	return Check{Name: name, Status: Partial, Reason: reason, Unread: files}
}
