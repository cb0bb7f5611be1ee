package access

import (
	"fmt"
	"strings"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

const raised = "the patience was raised to "

// RaisedWarning is for a request that asked for less patience than its key may.
func RaisedWarning(patience int32) string {
	return fmt.Sprintf("%s%d, the least that this API key may ask for", raised, patience)
}

// IsRaisedWarning tells that warning, which is about no text in particular, from all others.
func IsRaisedWarning(warning string) bool { return strings.HasPrefix(warning, raised) }

// BulkPatience returns the patience of bulk work that names none, where that is otherwise
// fallback. A key can make such work more patient, never less. rights may be nil.
func BulkPatience(fallback int32, rights *tarryv1.Rights) int32 {
	switch {
	case rights == nil:
		return fallback
	case rights.DefaultPatience == nil:
		return max(fallback, rights.GetMinPatience())
	}
	return max(fallback, rights.GetDefaultPatience())
}

// TextPatience is BulkPatience for a single text, where the key's default comes first.
func TextPatience(fallback int32, rights *tarryv1.Rights) int32 {
	if rights != nil && rights.DefaultPatience != nil {
		return rights.GetDefaultPatience()
	}
	return BulkPatience(fallback, rights)
}
