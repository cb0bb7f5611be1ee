package deepl

import (
	"net/http"
	"sync"

	"github.com/tarry/tarry/server/web/internal/transport"
)

// noLimit is the character_limit that DeepL reports for an unlimited account. The field cannot be left
// out, since tools would read it as 0 and stop translating.
const noLimit = 1_000_000_000_000

// usage counts the characters that each owner has had translated through this API since the start.
type usage struct {
	mu         sync.Mutex
	characters map[string]int64 // There is one owner for each name of an API key.
}

func (u *usage) add(owner string, characters int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.characters == nil {
		u.characters = make(map[string]int64)
	}
	u.characters[owner] += int64(characters)
}

func (u *usage) of(owner string) int64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.characters[owner]
}

// serveUsage reports a key's rate if it has one, since that is the only limit that Tarry puts on characters.
func (a *api) serveUsage(w http.ResponseWriter, r *transport.Request, _ *params) error {
	count, limit := a.usage.of(r.Owner()), int64(noLimit)
	if r.Rights.GetRate() > 0 {
		limit = int64(r.Rights.GetRate())
		count = limit - int64(r.Rights.GetRateLeft())
	}
	transport.WriteJSON(w, http.StatusOK, map[string]int64{"character_count": count, "character_limit": limit})
	return nil
}
