package transformer

import "sync"

// pageTokens is how many tokens' keys and values a page holds. With pages of one size, a
// cache grows without copying, and leaves no garbage.
const pageTokens = 16

// A page is laid out as [layer][keys, values][group of heads][token][word].
type page struct{ words []uint32 }

// A pagePool holds a model's unused pages.
type pagePool struct {
	heads headLayout
	free  sync.Pool
}

func newPagePool(layers int, heads headLayout) *pagePool {
	p := &pagePool{heads: heads}
	p.free.New = func() any { return &page{words: make([]uint32, layers*pageTokens*heads.width())} }
	return p
}

// A cache holds the keys and values of a run of tokens, for each of the decoder's layers.
type cache struct {
	pool   *pagePool
	pages  []*page
	tokens int
}

// grow makes the cache hold at least that many tokens.
func (c *cache) grow(tokens int) {
	c.tokens = max(c.tokens, tokens)
	for len(c.pages)*pageTokens < c.tokens {
		c.pages = append(c.pages, c.pool.free.Get().(*page))
	}
}

func (c *cache) release() {
	for _, p := range c.pages {
		c.pool.free.Put(p)
	}
	c.pages, c.tokens = nil, 0
}

// The keys or the values of one group of heads in one layer are a series. A layer's series
// are numbered in the order in which its matrix computes them.
func (h headLayout) keySeries(layer, group int) int   { return 2*layer*h.groups + group }
func (h headLayout) valueSeries(layer, group int) int { return (2*layer+1)*h.groups + group }

// words returns a series' words for the tokens from one position to another, in one page.
func (c *cache) words(series, from, to int) []uint32 {
	size := c.pool.heads.groupWidth / 2
	first := series*pageTokens + from%pageTokens
	return c.pages[from/pageTokens].words[first*size:][:(to-from)*size]
}
