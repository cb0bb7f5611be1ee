package worker

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tarry/tarry/internal/texttest"
	"github.com/tarry/tarry/scheduler"
)

// detailedResult has warnings with codes, and alignments if the item asks for them.
func detailedResult(item Item) Result {
	r := Result{Text: "Hallo", Warnings: []string{"unsure"}, WarningCodes: []string{"low_confidence"}}
	if item.Align {
		r.Alignments = []Alignment{{SourceEnd: 2, TargetEnd: 5}}
	}
	return r
}

// A countingPool is a pool with a cache, whose engine counts the items that it is given.
type countingPool struct {
	*Pool
	t     *testing.T
	items atomic.Int32
}

func startCounting(t *testing.T) *countingPool {
	p := &countingPool{t: t}
	p.Pool = startPool(t, Offer{Slots: 1, Translate: func(_ context.Context, b *Batch) error {
		p.items.Add(1)
		return b.Answer(0, detailedResult(b.Items[0]))
	}})
	return p
}

// translate checks an item's result, and how many items the engine has been given by then.
func (p *countingPool) translate(owner string, item Item, wantItems int32) {
	p.t.Helper()
	done := make(chan Outcome, 1)
	_, err := p.Submit(p.t.Context(), Work{
		Terms: scheduler.Terms{Model: "m"}, Owner: owner, Pair: Pair{item.Source, item.Target},
		Texts: []string{item.Text}, Align: []bool{item.Align}, Done: func(_ int, o Outcome) { done <- o },
	})
	if err != nil {
		p.t.Fatal(err)
	}
	if diff := cmp.Diff(detailedResult(item), (<-done).Result); diff != "" {
		p.t.Errorf("-want +got:\n%s", diff)
	}
	if got := p.items.Load(); got != wantItems {
		p.t.Errorf("the engine has been given %d items, want %d", got, wantItems)
	}
}

func TestACachedResultKeepsItsCodesAndAlignments(t *testing.T) {
	p := startCounting(t)
	plain := Item{Source: "en", Target: "de", Text: "Hi"}
	aligned := Item{Source: "en", Target: "de", Text: "Hi", Align: true}
	p.translate("", plain, 1)
	p.translate("", aligned, 2) // The cached result has no alignments to give.
	p.translate("", aligned, 2)
	p.translate("", plain, 2)
}

func TestUncacheRemovesOneOwnersEntryAndItsBytes(t *testing.T) {
	p := startCounting(t)
	item := Item{Source: "en", Target: "de", Text: "Hi", Align: true}
	p.translate("ann", item, 1)
	bytes := p.cache.status().Bytes
	p.translate("bob", item, 2)

	for range 2 { // The second finds nothing.
		p.Uncache("bob", "m", item)
		if got := p.cache.status().Bytes; got != bytes {
			t.Errorf("the cache holds %d bytes, want %d", got, bytes)
		}
	}
	p.translate("ann", item, 2)
	p.translate("bob", item, 3)
}

func TestTheCacheCountsTheHeapThatItHolds(t *testing.T) {
	for name, result := range map[string]Result{
		"plain":   {Text: "Ein Satz."},
		"aligned": {Text: "Ein Satz.", Alignments: make([]Alignment, 4)},
	} {
		// These sizes span one doubling of the map, so one of them finds it at about its emptiest.
		for entries := 3700; entries < 7400; entries += 900 {
			var c *cache
			held := texttest.Held(func() any {
				c = newCache(1 << 30)
				for i := range entries {
					c.put(cacheKey{model: "m", Item: Item{Source: "en", Target: "de", Text: fmt.Sprint("Sentence ", i)}}, result)
				}
				return c
			})
			if counted := c.status().Bytes; held > counted || held < counted*2/3 {
				t.Errorf("%d %s entries hold %d bytes, and count as %d", entries, name, held, counted)
			}
		}
	}
}
