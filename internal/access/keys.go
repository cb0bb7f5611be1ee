package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"sync"
	"sync/atomic"
)

// Keys are the API keys of one file. They are safe for concurrent use.
type Keys struct {
	path    string
	current atomic.Pointer[[]*Key]

	reloading sync.Mutex
	accounts  map[string]*Account // by name; kept when a key is removed, so that its spent rate is not forgotten
}

// A Key is one API key. It is valid until a reload removes it.
type Key struct {
	*Account
	digest  [sha256.Size]byte
	revoked chan struct{}
}

// Revoked returns a channel that is closed once the key has left the file. A nil Key's never closes.
func (k *Key) Revoked() <-chan struct{} {
	if k == nil {
		return nil
	}
	return k.revoked
}

// Load reads a file of keys.
func Load(path string) (*Keys, error) {
	k := &Keys{path: path, accounts: make(map[string]*Account)}
	k.current.Store(new([]*Key))
	if err := k.Reload(); err != nil {
		return nil, err
	}
	return k, nil
}

// Reload reads the file again. A key whose name or secret has changed counts as a new key.
func (k *Keys) Reload() error {
	k.reloading.Lock()
	defer k.reloading.Unlock()
	entries, err := readFile(k.path)
	if err != nil {
		return err
	}
	removed := make(map[string]*Key)
	for _, key := range *k.current.Load() {
		removed[key.name] = key
	}
	keys := make([]*Key, len(entries))
	for i, e := range entries {
		if k.accounts[e.name] == nil {
			k.accounts[e.name] = &Account{name: e.name}
		}
		k.accounts[e.name].setRights(e.rights)
		digest := sha256.Sum256([]byte(e.secret))
		if old := removed[e.name]; old != nil && old.digest == digest {
			keys[i] = old
			delete(removed, e.name)
			continue
		}
		keys[i] = &Key{Account: k.accounts[e.name], digest: digest, revoked: make(chan struct{})}
	}
	k.current.Store(&keys)
	for _, key := range removed {
		close(key.revoked)
	}
	return nil
}

// Find returns the key with the secret, or nil. It compares digests and never stops early, so
// its time reveals neither a key's length nor its position.
func (k *Keys) Find(secret string) (found *Key) {
	digest := sha256.Sum256([]byte(secret))
	for _, key := range *k.current.Load() {
		if subtle.ConstantTimeCompare(digest[:], key.digest[:]) == 1 {
			found = key
		}
	}
	return found
}
