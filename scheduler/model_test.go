package scheduler

import (
	"cmp"
	"errors"
	"flag"
	"math"
	"slices"
	"strconv"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line, which is parsed later, may choose others.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	_ = flag.Set("rapid.steps", "100")
	goleak.VerifyTestMain(m)
}

// A shadow is the naive model's view of one sentence.
type shadow struct {
	real               *Sentence[*shadow]
	model              string
	lastTurn           *int // its owner's
	sequence, patience int64
	cancelled          bool // while it runs
	handedOut          bool
	passers            map[*shadow]bool
}

// before is the order, as the docs state it.
func before(a, b *shadow) int {
	switch {
	case a.patience < 0 && b.patience < 0:
		return cmp.Or(cmp.Compare(*a.lastTurn, *b.lastTurn), cmp.Compare(a.patience, b.patience), cmp.Compare(a.sequence, b.sequence))
	case a.patience < 0 || b.patience < 0:
		return cmp.Compare(a.patience, b.patience)
	}
	return cmp.Or(cmp.Compare(a.sequence+a.patience, b.sequence+b.patience), cmp.Compare(a.sequence, b.sequence))
}

// A machine drives a core and a sorted list side by side.
type machine struct {
	core             *core[*shadow]
	cfg              Config
	next             int64
	wrapping         bool
	waiting, running []*shadow
	lastTurns        [3]int // by owner
	turns            int
}

var (
	anyModel    = rapid.SampledFrom([]string{"a", "a", "b"})
	anyPatience = rapid.OneOf(
		rapid.Int32Range(-2, 6),
		rapid.SampledFrom([]int32{0, 3, 3, 40, 40, math.MaxInt32, math.MinInt32}))
)

func pick(t *rapid.T, from ...[]*shadow) *shadow {
	all := slices.Concat(from...)
	if len(all) == 0 {
		t.Skip()
	}
	return all[rapid.IntRange(0, len(all)-1).Draw(t, "which")]
}

func without(list []*shadow, s *shadow) []*shadow {
	return slices.DeleteFunc(list, func(x *shadow) bool { return x == s })
}

func (m *machine) Admit(t *rapid.T) {
	terms := Terms{Model: anyModel.Draw(t, "model"), Patience: anyPatience.Draw(t, "patience"), Exempt: rapid.Bool().Draw(t, "exempt")}
	owner := rapid.IntRange(0, len(m.lastTurns)-1).Draw(t, "owner")
	terms.Owner = strconv.Itoa(owner)
	group := make([]Sentence[*shadow], rapid.IntRange(1, 8).Draw(t, "n"))
	for i := range group {
		group[i].Bytes = rapid.IntRange(1, 30).Draw(t, "bytes")
	}

	var want error
	switch n := len(group); {
	case n > m.cfg.MaxQueued && !terms.Exempt, int64(n) > int64(m.cfg.LastSequence)+1:
		want = ErrTooMany
	case m.wrapping, m.next+int64(n)-1 > int64(m.cfg.LastSequence):
		want, m.wrapping = errWrapping, true
	case len(m.waiting)+len(m.running)+n > m.cfg.MaxQueued && !terms.Exempt:
		want = ErrFull
	}
	if err := m.core.admit(terms, group); !errors.Is(err, want) {
		t.Fatalf("admit = %v, want %v", err, want)
	}
	for i := 0; i < len(group) && want == nil; i++ {
		s := &shadow{real: &group[i], model: terms.Model, sequence: m.next, patience: int64(terms.Patience), passers: map[*shadow]bool{}}
		s.lastTurn = &m.lastTurns[owner]
		group[i].Value = s
		m.waiting = append(m.waiting, s)
		m.next++
	}
}

func (m *machine) Take(t *rapid.T) {
	slot := Slot{
		Models:           rapid.SampledFrom([][]string{{"a"}, {"b"}, {"b", "a"}}).Draw(t, "models"),
		Express:          rapid.IntRange(0, 4).Draw(t, "express") == 0,
		BatchSentences:   rapid.IntRange(1, 5).Draw(t, "sentences"),
		PatientSentences: rapid.IntRange(0, 10).Draw(t, "patient sentences"),
		Peers:            rapid.IntRange(1, 2).Draw(t, "peers"),
		BatchBytes:       rapid.IntRange(1, 150).Draw(t, "bytes"),
	}
	slot.Reserved = !slot.Express && rapid.IntRange(0, 3).Draw(t, "reserved") == 0
	want := m.naiveBatch(slot)
	var batch Batch[*shadow]
	m.core.dispatch([]Slot{slot}, func(_ int, b Batch[*shadow]) { batch = b })
	var got []*shadow
	for i, s := range batch.Sentences {
		got = append(got, s.Value)
		if int64(batch.Patience[i]) != s.Value.patience {
			t.Fatalf("the batch gives patience %d for %+v", batch.Patience[i], s.Value)
		}
	}
	if len(got) > 0 && !m.cfg.ExactOrder && !batch.Urgent { // Only the leader's place is fixed.
		slices.SortFunc(got[1:], before)
		slices.SortFunc(want[min(1, len(want)):], before)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("batch = %v, want %v", got, want)
	}
	if len(got) > 0 && (batch.Model != got[0].model || batch.Urgent != (got[0].patience < 0)) {
		t.Fatalf("batch of model %s, urgent %v, is led by %+v", batch.Model, batch.Urgent, got[0])
	}
	m.handOut(got)
}

// Dispatch offers the queue to several slots at once, in any order.
func (m *machine) Dispatch(t *rapid.T) {
	free := make([]Slot, rapid.IntRange(2, 4).Draw(t, "slots"))
	for i := range free {
		models := rapid.SampledFrom([][]string{{"a"}, {"b"}, {"b", "a"}}).Draw(t, "models")
		free[i] = Slot{Models: models, Reserved: rapid.Bool().Draw(t, "reserved"), BatchSentences: 2, Peers: 1, BatchBytes: 100}
	}
	served := make(map[int]bool)
	m.core.dispatch(free, func(i int, b Batch[*shadow]) {
		var got []*shadow
		for _, s := range b.Sentences {
			got = append(got, s.Value)
		}
		if want := m.naiveBatch(free[i]); served[i] || len(want) == 0 || got[0] != want[0] {
			t.Fatalf("slot %d, served before: %v, got %v; want the leader of %v", i, served[i], got, want)
		}
		served[i] = true
		m.handOut(got)
	})
	for i, slot := range free {
		if !served[i] && len(m.naiveBatch(slot)) > 0 {
			t.Fatalf("slot %d stays free beside work that it can serve", i)
		}
	}
}

func (m *machine) naiveBatch(slot Slot) []*shadow {
	slices.SortFunc(m.waiting, before)
	first := slices.IndexFunc(m.waiting, func(s *shadow) bool { return slices.Contains(slot.Models, s.model) })
	if first < 0 || slot.Express && m.waiting[first].patience >= 0 || slot.Reserved && m.waiting[first].patience > 0 {
		return nil
	}
	leader := m.waiting[first]
	line := slices.DeleteFunc(slices.Clone(m.waiting), func(s *shadow) bool { return s.model != leader.model })
	if leader.patience < 0 {
		m.takeTurns(line)
	}

	run := 1
	for run < min(len(line), m.core.lookAhead) && leader.patience > 0 && line[run].patience == leader.patience &&
		line[run].sequence <= leader.sequence+leader.patience && !line[run].real.Alone {
		run++
	}
	ratio := func(s *shadow) float64 {
		return float64(max(s.real.Bytes, leader.real.Bytes)) / float64(min(s.real.Bytes, leader.real.Bytes))
	}
	slices.SortStableFunc(line[1:run], func(a, b *shadow) int { return cmp.Compare(ratio(a), ratio(b)) })

	longest := leader.real.Bytes
	most := max(slot.BatchSentences, min(slot.PatientSentences, int(leader.patience), len(line)/slot.Peers))
	for n := 1; n < len(line); n++ {
		s := line[n]
		longest = max(longest, s.real.Bytes)
		if n == most || (n+1)*longest > slot.BatchBytes || slot.Reserved && s.patience > 0 ||
			(s.patience < 0) != (leader.patience < 0) || s.real.Alone || leader.real.Alone {
			return line[:n]
		}
	}
	return line
}

// takeTurns sorts a line as it would be handed out.
func (m *machine) takeTurns(line []*shadow) {
	turns, lastTurns := m.turns, m.lastTurns
	for i := range line {
		slices.SortFunc(line[i:], before)
		m.endTurn(line[i])
	}
	m.turns, m.lastTurns = turns, lastTurns
}

func (m *machine) endTurn(s *shadow) {
	if s.patience < 0 {
		m.turns++
		*s.lastTurn = m.turns
	}
}

func (m *machine) handOut(batch []*shadow) {
	for _, s := range batch {
		m.endTurn(s)
		s.handedOut = true
		m.waiting, m.running = without(m.waiting, s), append(m.running, s)
	}
	for _, left := range m.waiting {
		for _, s := range batch {
			if s.model == left.model && s.patience >= 0 && s.sequence > left.sequence {
				left.passers[s] = true
			}
		}
	}
}

func (m *machine) Finish(t *rapid.T) {
	s := pick(t, m.running)
	m.core.finish(s.real)
	m.running = without(m.running, s)
}

func (m *machine) Retry(t *rapid.T) {
	s := pick(t, m.running)
	s.real.Alone = rapid.Bool().Draw(t, "alone")
	m.core.retry(s.real)
	m.running = without(m.running, s)
	if !s.cancelled {
		m.waiting = append(m.waiting, s)
	}
}

func (m *machine) Cancel(t *rapid.T) {
	s := pick(t, m.waiting, m.running)
	m.core.cancel(s.real)
	s.cancelled = true
	m.waiting = without(m.waiting, s)
}

func (m *machine) Reprioritize(t *rapid.T) {
	s, patience := pick(t, m.waiting, m.running), anyPatience.Draw(t, "patience")
	m.core.reprioritize(s.real, patience)
	s.patience = int64(patience)
	clear(s.passers)
}

func (m *machine) Empty(t *rapid.T) {
	if rapid.IntRange(0, 3).Draw(t, "rarely") != 0 {
		t.Skip()
	}
	slices.SortFunc(m.waiting, before)
	for _, model := range []string{"a", "b"} {
		for _, s := range m.core.evict(model) {
			first := slices.IndexFunc(m.waiting, func(w *shadow) bool { return w.model == model })
			if first < 0 || m.waiting[first] != s.Value {
				t.Fatalf("evicted %+v out of order", s.Value)
			}
			m.waiting = without(m.waiting, s.Value)
		}
	}
	for _, s := range m.running {
		m.core.finish(s.real)
	}
	m.running = nil
}

func (m *machine) Check(t *rapid.T) {
	want := Stats{Waiting: len(m.waiting), Running: len(m.running)}
	for _, s := range m.waiting {
		if s.patience < 0 {
			want.Urgent++
		} else if !s.handedOut && int64(len(s.passers)) > s.patience {
			t.Fatalf("the promise is broken: %d passed a sentence of patience %d", len(s.passers), s.patience)
		}
	}
	if m.core.stats != want {
		t.Fatalf("stats = %+v, want %+v", m.core.stats, want)
	}
	if want == (Stats{}) {
		m.next, m.wrapping = 0, false
	}
}

func TestCoreFollowsASortedListAndKeepsThePromise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{cfg: Config{
			MaxQueued:    rapid.SampledFrom([]int{5, 60, 1000}).Draw(t, "max"),
			LastSequence: rapid.SampledFrom([]int32{6, 50, math.MaxInt32}).Draw(t, "last"),
			ExactOrder:   rapid.IntRange(0, 2).Draw(t, "exact") == 0,
		}}
		m.core, _ = newCore[*shadow](m.cfg)
		if !m.cfg.ExactOrder {
			m.core.lookAhead = rapid.SampledFrom([]int{1, 4, 12, defaultLookAhead}).Draw(t, "lookAhead")
		}
		t.Repeat(rapid.StateMachineActions(m))
	})
}
