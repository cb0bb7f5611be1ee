package scheduler

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"testing/synctest"
)

// A rig is a scheduler of named sentences.
type rig struct {
	*Scheduler[string]
	t *testing.T
}

func newRig(t *testing.T, cfg Config) rig {
	s, err := New[string](cfg)
	if err != nil {
		t.Fatal(err)
	}
	return rig{s, t}
}

func group(names string) []Sentence[string] {
	var g []Sentence[string]
	for name := range strings.FieldsSeq(names) {
		g = append(g, Sentence[string]{Value: name, Bytes: len(name)})
	}
	return g
}

func (r rig) admit(names string, patience int32) {
	r.t.Helper()
	if err := r.Admit(r.t.Context(), Terms{Model: "m", Patience: patience}, group(names)); err != nil {
		r.t.Error(err)
	}
}

func slotFor(sentences int) Slot {
	return Slot{Models: []string{"m"}, BatchSentences: sentences, BatchBytes: 1000}
}

func names(b Batch[string]) string {
	var all []string
	for _, s := range b.Sentences {
		all = append(all, s.Value)
	}
	return strings.Join(all, " ")
}

func (r rig) expect(slot Slot, want string) Batch[string] {
	r.t.Helper()
	b, err := r.Take(r.t.Context(), slot)
	if got := names(b); err != nil || got != want {
		r.t.Errorf("batch = %q, %v; want %q", got, err, want)
	}
	return b
}

func TestPatienceIsHowManyLaterSentencesGoFirst(t *testing.T) {
	r := newRig(t, Config{MaxQueued: 100})
	r.admit("patient", 3)
	r.admit("a b c d e", 0)
	r.expect(slotFor(9), "a b patient c d e") // c ties with it, and the earlier goes first
}

func TestUrgentGoesFirstAndNeverSharesABatch(t *testing.T) {
	r := newRig(t, Config{MaxQueued: 100})
	r.admit("plain", 0)
	r.admit("soon next", -1)
	r.admit("now", -2)
	r.expect(slotFor(9), "now soon next")
	r.expect(slotFor(9), "plain")
}

func TestOwnersTakeTurnsWithUrgentSentencesAndAWholeGroupIsOneTurn(t *testing.T) {
	r := newRig(t, Config{MaxQueued: 100})
	admit := func(names string, terms Terms) {
		terms.Model = "m"
		if err := r.Admit(t.Context(), terms, group(names)); err != nil {
			t.Fatal(err)
		}
	}
	admit("a1 a2 a3 a4", Terms{Owner: "a", Patience: -9})
	r.expect(slotFor(1), "a1")
	admit("b2", Terms{Owner: "b", Patience: -1})
	admit("b1", Terms{Owner: "b", Patience: -2})
	r.expect(slotFor(9), "b1 a2 b2 a3 a4")

	admit("a5", Terms{Owner: "a", Patience: -1})
	admit("b3 b4", Terms{Owner: "b", Patience: -1, Whole: true})
	r.expect(slotFor(9), "b3 b4")
	r.expect(slotFor(9), "a5")
}

func TestRankDoesNotOverflowAtTheEndOfTheRange(t *testing.T) {
	r := newRig(t, Config{MaxQueued: 100})
	r.admit("first", math.MaxInt32)
	r.core.next = math.MaxInt32 - 2
	r.admit("last", math.MaxInt32)
	r.admit("plain", 0)
	r.admit("urgent", math.MinInt32)
	r.expect(slotFor(9), "urgent")
	r.expect(slotFor(9), "plain first last")
}

func TestBatchEndsAtTheFirstSentenceThatDoesNotFit(t *testing.T) {
	r := newRig(t, Config{MaxQueued: 100})
	r.admit("aa bb muchtoolong cc", 0)
	slot := slotFor(9)
	slot.BatchBytes = 6
	r.expect(slot, "aa bb")
	r.expect(slot, "muchtoolong")
	r.expect(slot, "cc")
}

func TestExpressSlotIsOfferedUrgentWorkFirstAndNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{MaxQueued: 100})
		express := slotFor(9)
		express.Express = true
		go r.expect(slotFor(9), "plain")
		synctest.Wait()
		go r.expect(express, "urgent")
		synctest.Wait()
		r.admit("urgent", -1)

		go r.expect(express, "later")
		synctest.Wait()
		r.admit("plain", 0)
		r.admit("later", -1)
		synctest.Wait()
	})
}

func reservedSlot(sentences int) Slot {
	slot := slotFor(sentences)
	slot.Reserved = true
	return slot
}

func TestReservedSlotTakesPatienceZeroPastAPatientBacklogAndNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{MaxQueued: 100})
		r.admit("a b c", 1_000_000)
		go r.expect(reservedSlot(9), "plain too")
		synctest.Wait()
		r.admit("plain too", 0)
		synctest.Wait()
		r.admit("urgent", -1)
		r.expect(reservedSlot(9), "urgent")
		r.expect(slotFor(9), "a b c")
	})
}

func TestReservedSlotWaitsForASentenceWhosePatienceHasRunOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{MaxQueued: 100})
		r.admit("a b c", 2) // ranks 2, 3 and 4
		r.admit("plain", 0) // rank 3
		go r.expect(reservedSlot(9), "plain")
		synctest.Wait()
		if got := r.Stats(); got.Running != 0 {
			t.Errorf("before its turn: %+v", got)
		}
		r.expect(slotFor(2), "a b")
		synctest.Wait()
		if got := r.Stats(); got != (Stats{Waiting: 1, Running: 3}) {
			t.Errorf("in its turn: %+v", got)
		}
	})
}

func TestExpressSlotsAreOfferedWorkFirstAndThenReservedOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{MaxQueued: 100})
		express := slotFor(1)
		express.Express = true
		go r.expect(slotFor(1), "third")
		synctest.Wait()
		go r.expect(express, "first")
		synctest.Wait()
		go r.expect(reservedSlot(1), "second")
		synctest.Wait()
		r.admit("first second third", -1)
		synctest.Wait()
	})
}

func TestWrapBlocksAllAdmissionUntilNothingWaitsOrRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{MaxQueued: 100, LastSequence: 3})
		r.admit("a b c", 0)
		go r.admit("d e", 0)
		synctest.Wait()
		go r.admit("fits", -1)
		synctest.Wait()

		b := r.expect(slotFor(3), "a b c")
		r.Finish(b.Sentences[0])
		r.Finish(b.Sentences[1])
		synctest.Wait()
		if got := r.Stats(); got != (Stats{Running: 1}) {
			t.Errorf("while one runs: %+v", got)
		}

		r.Finish(b.Sentences[2])
		synctest.Wait()
		if got := r.Stats(); got != (Stats{Waiting: 3, Urgent: 1}) {
			t.Errorf("after the wrap: %+v", got)
		}
	})
}

func TestWaitsEndWithTheirContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{MaxQueued: 100, LastSequence: 1})
		ctx, cancel := context.WithTimeout(t.Context(), 1)
		defer cancel()
		if _, err := r.Take(ctx, slotFor(9)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Take = %v", err)
		}
		r.admit("a b", 0)
		if err := r.Admit(ctx, Terms{Model: "m"}, group("c")); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Admit = %v", err)
		}
		r.expect(slotFor(9), "a b") // the slot that gave up took nothing
	})
}

func TestNewRefusesAnUnboundedQueue(t *testing.T) {
	if _, err := New[string](Config{}); err == nil {
		t.Error("no error")
	}
}

func TestAPatientLeaderTakesCompanionsOfItsLengthUpToItsRank(t *testing.T) {
	for _, c := range []struct {
		patience int32
		exact    bool
		want     string
	}{
		{patience: 100, want: "a c e"},
		{patience: 3, want: "a c dddd"}, // e's sequence is beyond a's rank
		{patience: 0, want: "a bbbbbbbb c"},
		{patience: -1, want: "a bbbbbbbb c"},
		{patience: 100, exact: true, want: "a bbbbbbbb c"},
	} {
		r := newRig(t, Config{MaxQueued: 100, ExactOrder: c.exact})
		r.admit("a bbbbbbbb c dddd e", c.patience)
		r.expect(slotFor(3), c.want)
	}
}

func TestAShortQueueIsSpreadOverTheFreeSlotsThatServeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{MaxQueued: 100})
		wait := func(slot Slot, want string) {
			go r.expect(slot, want)
			synctest.Wait()
		}
		express, other := slotFor(9), slotFor(9)
		express.Express, other.Models = true, []string{"other"}
		go r.Take(t.Context(), other) //nolint:errcheck // It ends with the test.
		wait(slotFor(9), "a b c")
		wait(slotFor(9), "d e")
		wait(express, "u v")
		r.admit("a b c d e", 0)

		// The express slot stands in for one of the two, which stays free.
		wait(slotFor(9), "w x")
		wait(slotFor(9), "next")
		r.admit("u v w x", -1)
		r.admit("next", 0)
		synctest.Wait()
	})
}

func TestOnlyAPatientLeaderOfALongQueueGetsALargerBatch(t *testing.T) {
	r := newRig(t, Config{MaxQueued: 100})
	slot := slotFor(2)
	slot.PatientSentences, slot.Peers = 4, 2
	r.admit("a b c d e f g h i j k l", 100)
	r.admit("x", 0)
	for _, want := range []string{"x a", "b c d e", "f g h", "i j", "k l"} {
		r.expect(slot, want)
	}
}

func TestAWholeGroupIsOneBatchWhateverTheSlot(t *testing.T) {
	r := newRig(t, Config{MaxQueued: 100})
	r.admit("before", 5)
	for _, names := range []string{"a bbbbbbbb c", "d e"} {
		if err := r.Admit(t.Context(), Terms{Model: "m", Patience: 5, Whole: true}, group(names)); err != nil {
			t.Fatal(err)
		}
	}
	r.admit("after", 5)
	r.expect(slotFor(2), "before")
	first := r.expect(slotFor(2), "a bbbbbbbb c")
	first.Sentences[2].Alone = true
	r.Retry(first.Sentences)
	for _, want := range []string{"a bbbbbbbb", "c", "d e", "after"} {
		r.expect(slotFor(9), want)
	}
}
