package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"pgregory.net/rapid"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/worker"
)

// A flakyEngine answers in upper case, in any order, and breaks a given number of times.
// It answers what it is told is cancelled with junk.
type flakyEngine struct {
	mu     sync.Mutex
	random *rand.Rand
	faults int
}

func (*flakyEngine) Name() string { return "flaky" }

func (e *flakyEngine) Run(ctx context.Context, ready func(worker.Offer)) error {
	ready(worker.Offer{
		Slots: 2, ExpressSlots: 1, BatchSentences: 4, Translate: e.translate,
		Models: []worker.Model{{Name: "m", Pairs: []worker.Pair{{Source: "en", Target: "de"}}}},
	})
	<-ctx.Done()
	return nil
}

func (e *flakyEngine) translate(_ context.Context, b *worker.Batch) error {
	e.mu.Lock()
	order, pause, fault := e.random.Perm(len(b.Items)), e.random.IntN(300), e.random.IntN(20)
	if fault < 3 && e.faults > 0 {
		e.faults--
		order = order[1:]
	}
	e.mu.Unlock()

	time.Sleep(time.Duration(pause) * time.Microsecond) // so that requests pile up
	unwanted := make(map[int]bool)
	for len(b.Cancelled()) > 0 {
		unwanted[<-b.Cancelled()] = true
	}
	for _, i := range order {
		result := worker.Result{Text: strings.ToUpper(b.Items[i].Text)}
		if unwanted[i] {
			result.Text = "junk"
		}
		if strings.Contains(b.Items[i].Text, "refuse") {
			result.Err = errors.New("refused")
		}
		if err := b.Answer(i, result); err != nil {
			return err
		}
	}
	switch {
	case len(order) == len(b.Items), fault == 0:
		return nil
	case fault == 1:
		return errors.New("broken")
	}
	panic("broken")
}

// A script is what one stream sends, and what may become of each submit.
type script struct {
	messages []*tarryv1.TranslateRequest
	submits  []*tarryv1.Submit
	may      []map[tarryv1.ErrorReason]bool
}

func drawScript(t *rapid.T, name int) script {
	var s script
	anyID, anyPatience := rapid.SampledFrom([]string{"", "a", "b", "c"}), rapid.SampledFrom([]int32{-2, -1, 0, 0, 3, 1000})
	for range rapid.IntRange(1, 60).Draw(t, "messages") {
		id := anyID.Draw(t, "id")
		message := new(tarryv1.TranslateRequest)
		switch rapid.IntRange(0, 9).Draw(t, "kind") {
		case 9:
			message.Action = &tarryv1.TranslateRequest_Cancel{Cancel: &tarryv1.Cancel{Id: id}}
			for i, submit := range s.submits {
				s.may[i][cancelled] = s.may[i][cancelled] || submit.GetId() == id
			}
		case 8:
			message.Action = &tarryv1.TranslateRequest_Reprioritize{Reprioritize: &tarryv1.Reprioritize{Id: id, Patience: anyPatience.Draw(t, "patience")}}
		default:
			submit := &tarryv1.Submit{Id: id, Target: "de", Patience: new(anyPatience.Draw(t, "patience"))}
			for i := range rapid.IntRange(0, 4).Draw(t, "sentences") {
				own := fmt.Sprintf("Stream %d submit %d part %d! ", name, len(s.submits), i)
				submit.Text += rapid.SampledFrom([]string{own, own, "Common! ", "Usual! "}).Draw(t, "sentence")
			}
			may := map[tarryv1.ErrorReason]bool{ok: true, overloaded: true}
			if submit.Key = rapid.SampledFrom([]string{"", "", "k", "l"}).Draw(t, "key"); submit.GetKey() != "" {
				submit.Overlap = tarryv1.Overlap(rapid.Int32Range(0, 5).Draw(t, "overlap"))
				may[superseded], may[dropped] = true, true
			}
			switch rapid.IntRange(0, 9).Draw(t, "twist") {
			case 9:
				submit.Text += "I refuse."
				may[ok], may[engineFailed] = false, true
			case 8, 7:
				submit.Timeout = durationpb.New(time.Duration(rapid.IntRange(1, 2000).Draw(t, "µs")) * time.Microsecond)
				may[timedOut] = true
			}
			message, s.submits, s.may = submitMessage(submit), append(s.submits, submit), append(s.may, may)
		}
		s.messages = append(s.messages, message)
	}
	return s
}

// play returns an error unless every submit gets exactly one reply, and that its own.
func (s script) play(st stream) error {
	var sender sync.WaitGroup
	defer sender.Wait()
	defer st.abort()
	sender.Go(func() {
		for _, message := range s.messages {
			_ = st.Send(message) // Recv reports a broken stream
		}
		_ = st.CloseSend()
	})

	seen := make(map[uint64]bool)
	for {
		r, err := st.Recv()
		if errors.Is(err, io.EOF) && len(seen) == len(s.submits) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("after %d of %d replies: %w", len(seen), len(s.submits), err)
		}
		i, reason := r.GetIndex(), r.GetError().GetReason()
		if seen[i] || i >= uint64(len(s.submits)) {
			return fmt.Errorf("a reply too many: %v", r)
		}
		seen[i] = true
		if submit := s.submits[i]; r.GetId() != submit.GetId() || !s.may[i][reason] || reason == ok && r.GetText() != strings.ToUpper(submit.GetText()) {
			return fmt.Errorf("%v got %v", submit, r)
		}
	}
}

// The sequence range is so small that concurrent streams wrap it again and again.
func TestEverySubmitGetsExactlyOneReplyWhateverHappens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Two faults are too few for a harmless sentence to count as poisoned.
		engine := &flakyEngine{random: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), faults: rapid.IntRange(0, 2).Draw(t, "faults")}
		ts := serve(t, Config{
			Engines:      []worker.Engine{engine},
			MaxQueued:    rapid.SampledFrom([]int{10, 1000}).Draw(t, "max queued"),
			StreamWindow: rapid.SampledFrom([]int{1, 8, 1000}).Draw(t, "window"),
			CacheBytes:   rapid.SampledFrom([]int{-1, 1000, 0}).Draw(t, "cache"),
			lastSequence: rapid.SampledFrom([]int32{4, 30, 0}).Draw(t, "last sequence"),
		})
		scripts := make([]script, rapid.IntRange(1, 4).Draw(t, "streams"))
		for i := range scripts {
			scripts[i] = drawScript(t, i)
		}

		errs := make(chan error, len(scripts))
		for _, s := range scripts {
			st := ts.open()
			go func() { errs <- s.play(st) }()
		}
		for range scripts {
			if err := <-errs; err != nil {
				t.Error(err)
			}
		}
		ts.untilEmpty()
	})
}

func TestTheWrapHoldsBackEveryStreamUntilTheQueueIsEmpty(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{lastSequence: 2})
	s, other := ts.open(), ts.open()
	busy := occupy(t, s, fake)
	s.submit(1000, "One! Two!")
	s.sync()
	other.submit(-1, "urgent")
	ts.until(func(st *tarryv1.GetStatusResponse) bool {
		return st.GetHeldBytes() == uint64(len("busyOne! Two!urgent"))
	})

	fake.Answer(busy)
	fake.Answer(expectBatch(t, fake, "One!", "Two!"))
	fake.Answer(expectBatch(t, fake, "urgent"))
	other.expect("urgent", ok)
}
