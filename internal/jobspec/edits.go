package jobspec

import "errors"

// Edits says what a job does with an output that someone has edited.
type Edits string

// Protect leaves such a file as it is. Learn remembers its corrected sentences, and goes on updating it.
const (
	Protect Edits = "protect"
	Learn   Edits = "learn"
)

func parseEdits(s string) (Edits, error) {
	if edits := Edits(s); edits == Protect || edits == Learn {
		return edits, nil
	}
	return "", errors.New("expected protect or learn")
}
