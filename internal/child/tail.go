package child

import (
	"strings"
	"sync"
)

// tailBytes is enough for a Python traceback.
const tailBytes = 2 << 10

// A Tail is a writer that remembers the end of what it was given, such as a child's
// standard error. The zero value is ready, and safe for concurrent use.
type Tail struct {
	mu  sync.Mutex
	end []byte
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end = append(t.end, p...)
	t.end = t.end[max(0, len(t.end)-tailBytes):]
	return len(p), nil
}

// String returns that end, trimmed and as valid UTF-8.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.end), ""))
}
