package budget

import (
	"math"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/access"
)

// A Client is whom a stream serves. It is safe for concurrent use.
type Client struct {
	// Account is that of the API key, or nil if there is none.
	Account *access.Account
	// Prepay, unless it is zero, is the cost of all of the stream's texts, which are then paid for together.
	Prepay int
}

// Owner returns the name of the API key, or nothing. Streams of one owner have the same shares
// and cached translations.
func (c Client) Owner() string {
	if c.Account == nil {
		return ""
	}
	return c.Account.Name()
}

// Patience returns the patience that the API key allows for the one that was asked for, which may be nil.
func (c Client) Patience(asked *int32) (patience int32, isRaised bool) {
	rights := access.Rights{MinPatience: math.MinInt32}
	if c.Account != nil {
		rights = c.Account.Rights()
	}
	switch {
	case asked != nil:
		return max(*asked, rights.MinPatience), *asked < rights.MinPatience
	case rights.DefaultPatience != nil:
		return *rights.DefaultPatience, false
	default:
		return max(rights.MinPatience, 0), false
	}
}

// Cost returns what a text takes from the API key's rate: its characters, or zero if there is no key.
func (c Client) Cost(text string) int {
	if c.Account == nil {
		return 0
	}
	return utf8.RuneCountInString(text)
}
