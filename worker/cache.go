package worker

import (
	"math"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// entryOverheadBytes is what an entry takes beside its text: a list element, and a map
// slot at the map's emptiest.
const entryOverheadBytes = 576

// A cache holds recent translations, and drops the least recently used at its bound.
type cache struct {
	maxBytes int

	mu      sync.Mutex
	entries *simplelru.LRU[cacheKey, Result]
	stats   CacheStats
}

// A cacheKey is all that an engine is told of a sentence, and whose it is.
type cacheKey struct {
	owner, model string
	Item
}

// CacheStats describes a pool's cache.
type CacheStats struct {
	// Bytes is how much it holds.
	Bytes int
	// Hits counts the sentences that needed no translation of their own.
	Hits uint64
}

func newCache(maxBytes int) *cache {
	c := &cache{maxBytes: maxBytes}
	// NewLRU fails only for a count below 1.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(key cacheKey, r Result) { c.stats.Bytes -= sizeOf(key, r) })
	return c
}

func sizeOf(key cacheKey, r Result) int {
	size := entryOverheadBytes + len(key.Text) + len(key.Glossary.fields) + len(r.Text) + len(r.Alignments)*int(unsafe.Sizeof(Alignment{}))
	for _, s := range slices.Concat(r.Warnings, r.WarningCodes) {
		size += int(unsafe.Sizeof(s)) + len(s)
	}
	return size
}

// serves reports whether the work's sentences may be looked up and stored.
func (c *cache) serves(work *Work) bool { return c.maxBytes > 0 && !work.NoCache }

func (c *cache) get(key cacheKey) (Result, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(key)
}

func (c *cache) put(key cacheKey, result Result) {
	// The text is copied because it is a slice of its request, all of which it would keep alive.
	key.Text = strings.Clone(key.Text)
	kept := Result{
		Text: strings.Clone(result.Text), Alignments: slices.Clone(result.Alignments),
		Warnings: slices.Clone(result.Warnings), WarningCodes: slices.Clone(result.WarningCodes),
	}
	size := sizeOf(key, kept)

	c.mu.Lock()
	defer c.mu.Unlock()
	if size > c.maxBytes || c.entries.Contains(key) {
		return
	}
	c.entries.Add(key, kept)
	c.stats.Bytes += size
	for c.stats.Bytes > c.maxBytes {
		c.entries.RemoveOldest()
	}
}

func (c *cache) remove(key cacheKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
}

func (c *cache) countHits(n int) {
	if n > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stats.Hits += uint64(n)
	}
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Purge()
}

func (c *cache) status() CacheStats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stats
}
