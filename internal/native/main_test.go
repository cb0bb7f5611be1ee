package native

import (
	"context"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tarry/tarry/internal/testmodel"
)

func TestMain(m *testing.M) {
	// The download of a model leaves idle connections.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"), goleak.IgnoreAnyFunction("net/http.(*http2ClientConn).readLoop"))
}

var (
	tiny          = published(func(ctx context.Context) (string, error) { return testmodel.Bergamot(ctx, "enpt") })
	tinyToEnglish = published(func(ctx context.Context) (string, error) { return testmodel.Bergamot(ctx, "pten") })
	t5Small       = published(testmodel.T5)
)

// published returns a function that loads a real model, once for all tests.
func published(fetch func(context.Context) (string, error)) func(testing.TB) *model {
	load := sync.OnceValues(func() (*model, error) {
		dir, err := fetch(context.Background())
		if err != nil {
			return nil, err
		}
		return loadModel(dir)
	})
	return func(tb testing.TB) *model {
		tb.Helper()
		m, err := load()
		if err != nil {
			tb.Fatal(err)
		}
		return m
	}
}

// randomDir returns the folder of a small model from English to German.
func randomDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := (testmodel.RandomBergamot{}).Write(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// english returns a request for a model's first pair.
func english(m *model, text string, patience int32) Request {
	return Request{Source: "en", Target: m.Pairs[0].Target, Text: text, Patience: patience}
}

// A rig is one core that the test turns by hand. Each turn takes a tick of its clock.
type rig struct {
	Translator
	core  *core
	clock time.Time
	turns int
}

const tick = time.Millisecond

func newRig(tb testing.TB) *rig {
	tb.Helper()
	r := &rig{core: newCore()}
	r.cores = []*core{r.core}
	r.core.start()
	tb.Cleanup(r.core.stop)
	return r
}

// An outcome is a row's result, and the turn that gave it.
type outcome struct {
	Result
	row    *row
	isDone bool
	turn   int
}

func (r *rig) submit(m *model, req Request) *outcome {
	o := new(outcome)
	o.row = newRow(m, req, func(res Result) { o.Result, o.isDone, o.turn = res, true, r.turns })
	r.place([]*row{o.row})
	return o
}

func (r *rig) turn() bool {
	r.turns++
	return r.core.turn(func() time.Time {
		r.clock = r.clock.Add(tick)
		return r.clock
	})
}

// await turns the core until the rows are answered, and returns how many turns that took.
func (r *rig) await(tb testing.TB, outcomes ...*outcome) int {
	tb.Helper()
	start := r.turns
	for _, o := range outcomes {
		for !o.isDone {
			if !r.turn() {
				tb.Fatal("the core is idle, and a row is not answered")
			}
		}
	}
	return r.turns - start
}

// alone translates a request on an idle core.
func alone(t *testing.T, m *model, req Request) *outcome {
	t.Helper()
	r := newRig(t)
	o := r.submit(m, req)
	r.await(t, o)
	return o
}
