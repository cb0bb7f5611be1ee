package access

import (
	"fmt"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// RaisedWarning is for a request that asked for less patience than its key may.
func RaisedWarning(patience int32) string {
	return fmt.Sprintf("the patience was raised to %d, the least that this API key may ask for", patience)
}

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
