package native

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/panics"
)

const (
	// maxRows and maxSourceTokens bound what a lane decodes at once, and so its memory. More
	// rows gain next to nothing. One row always fits, since it has at most transformer.MaxTokens.
	maxRows         = 64
	maxSourceTokens = 1280
	// encodeTokens is how many source tokens are encoded at once. That is enough to make
	// reading the weights cheap, and few enough for the intermediate results to stay in the cache.
	encodeTokens = 96
)

// A lane translates one core's rows of one level. Its work is a coroutine, which yields
// between sublayers, so a pass can be left half done while another lane runs.
type lane struct {
	load *load // its core's

	waiting []*row // by rank
	running []*row
	// rank is the lowest of its rows, or noRank if it has none.
	rank int64
	// paused grows while other lanes pass this one, and shrinks while it runs.
	paused time.Duration

	resume func() (struct{}, bool)
	stop   func()

	workspace *transformer.Workspace
	sequences []*transformer.Sequence // of the current pass
}

const noRank = math.MaxInt64

// newLane returns an empty lane. The caller must call its stop.
func newLane(load *load) *lane {
	l := &lane{load: load, rank: noRank}
	l.resume, l.stop = iter.Pull(func(yield func(struct{}) bool) {
		// A panic passes to the core without this coroutine's stack, so the stack is recorded here.
		err := panics.Catch(func() error {
			l.run(yield)
			return nil
		})
		if err != nil {
			panic(err)
		}
	})
	return l
}

// run is the lane's coroutine.
func (l *lane) run(yield func(struct{}) bool) {
	isStopped := false
	pause := func() { isStopped = isStopped || !yield(struct{}{}) }
	l.workspace = transformer.NewWorkspace(pause)
	for !isStopped {
		l.step()
		pause()
	}
}

func (l *lane) isEmpty() bool { return l.rank == noRank }

func (l *lane) add(r *row) {
	at := len(l.waiting)
	for at > 0 && l.waiting[at-1].rank > r.rank {
		at--
	}
	l.waiting = slices.Insert(l.waiting, at, r)
	l.rank = min(l.rank, r.rank)
}

// step does one pass. Encoding comes first, since decoding costs less for each row when there are more.
func (l *lane) step() {
	l.waiting = slices.DeleteFunc(l.waiting, l.dropIfCancelled)
	l.running = slices.DeleteFunc(l.running, l.dropIfCancelled)
	if rows := l.admit(); len(rows) > 0 {
		rows[0].model.network.Encode(l.workspace, l.sequencesOf(rows))
	} else if len(l.running) > 0 {
		l.decode()
	}
	clear(l.sequences)

	l.rank = noRank
	if len(l.waiting) > 0 {
		l.rank = l.waiting[0].rank
	}
	for _, r := range l.running {
		l.rank = min(l.rank, r.rank)
	}
	if l.isEmpty() {
		l.paused = 0
	}
}

// admit moves the next rows that fit from waiting to running, and returns them. They have one model.
func (l *lane) admit() []*row {
	held := 0
	for _, r := range l.running {
		held += r.tokens
	}
	n, added := 0, 0
	for _, r := range l.waiting {
		fitsLane := len(l.running)+n < maxRows && held+added+r.tokens <= maxSourceTokens
		fitsPass := n == 0 || r.model == l.waiting[0].model && added+r.tokens <= encodeTokens
		if !fitsLane || !fitsPass {
			break
		}
		n++
		added += r.tokens
	}
	l.running = append(l.running, l.waiting[:n]...)
	l.waiting = slices.Delete(l.waiting, 0, n)
	return l.running[len(l.running)-n:]
}

// decode adds a token to all rows of the first row's model. It moves those to the back, so
// that models take turns.
func (l *lane) decode() {
	m := l.running[0].model
	others := 0
	for i, r := range l.running {
		if r.model != m {
			l.running[others], l.running[i] = r, l.running[others]
			others++
		}
	}
	m.network.Decode(l.workspace, l.sequencesOf(l.running[others:]))
	l.running = slices.DeleteFunc(l.running, func(r *row) bool {
		if r.model != m {
			return false
		}
		result, isDone := r.advance()
		if isDone {
			l.finish(r, result)
		}
		return isDone
	})
}

func (l *lane) sequencesOf(rows []*row) []*transformer.Sequence {
	l.sequences = l.sequences[:0]
	for _, r := range rows {
		l.sequences = append(l.sequences, r.sequence)
	}
	return l.sequences
}

func (l *lane) dropIfCancelled(r *row) bool {
	if !r.cancelled.Load() {
		return false
	}
	l.finish(r, failure(errCancelled))
	return true
}

func (l *lane) finish(r *row, result Result) {
	r.sequence.Release()
	l.load.remove(r)
	r.answer(result)
}
