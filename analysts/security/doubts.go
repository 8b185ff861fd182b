package security

import (
	"fmt"

	"sentinel/internal/python/flow"
	"sentinel/internal/repo"
)

// engineDoubt puts the most telling of a flow's assumptions into a sentence. It is empty for none.
func engineDoubt(doubts []flow.Doubt) string {
	if len(doubts) == 0 {
		return ""
	}
	name := "a function"
	if doubts[0].Name != "" {
		name = fmt.Sprintf("`%.80s`", repo.Text([]byte(doubts[0].Name)))
	}
	switch doubts[0].Reason {
	case flow.UnknownDecorator:
		return "The decorator " + name + " may make this argument, and not the request."
	case flow.UnknownValidator:
		return "The value has passed " + name + ", which may be a check."
	case flow.UnmodelledCall:
		return "The value goes through " + name + ", which has no model and may make it safe."
	case flow.SingleSegment:
		return "The value can be `..`, but holds no slash."
	case flow.AfterText:
		return "The value follows a fixed start, which may confine it."
	case flow.Approximated:
		return "The value is one part of a larger one, whose parts were not told apart."
	case flow.Raised:
		return "The value is given to " + name + ", whose error may not quote it."
	default:
		return "No caller that passes outside data was found."
	}
}

func fieldDoubt(field *flow.StoredField) string {
	if field == nil {
		return ""
	}
	return fmt.Sprintf("Outside data fills `%s.%s`, but may be checked before it is stored.", repo.Text([]byte(field.Record)), repo.Text([]byte(field.Name)))
}
