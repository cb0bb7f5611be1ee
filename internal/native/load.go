package native

import "sync/atomic"

// A load counts the source tokens of a core's unfinished rows, by level.
type load [levels]atomic.Int64

func (l *load) add(r *row)    { l[r.level()].Add(int64(r.tokens)) }
func (l *load) remove(r *row) { l[r.level()].Add(-int64(r.tokens)) }

// A backlog is a core's load as a new row sees it.
type backlog struct {
	ahead  int64 // the tokens that the row would share the core with, or wait for
	passed int64 // the tokens that it would hold up
}

func (l *load) at(level int) (b backlog) {
	for i := range l {
		if i <= level {
			b.ahead += l[i].Load()
		} else {
			b.passed += l[i].Load()
		}
	}
	return b
}

func (b backlog) less(other backlog) bool {
	return b.ahead < other.ahead || b.ahead == other.ahead && b.passed < other.passed
}
