package request

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/server/internal/budget"
	"github.com/tarry/tarry/server/internal/route"
	"github.com/tarry/tarry/worker"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// newService returns a service for the engines. With none, it answers only text that is already
// in its target language.
func newService(t *testing.T, limits budget.Limits, engines ...worker.Engine) *Service {
	cfg := Config{
		Catalog: route.NewCatalog(nil), Budget: budget.New(limits), Report: func(context.Context, Report) {}, Logger: zap.NewNop(),
		MaxTextBytes: limits.WindowBytes, KeyParallel: 2, KeyWaiting: 1,
	}
	if len(engines) > 0 {
		pool, err := worker.Start(t.Context(), worker.Config{
			Engines: engines, Queue: scheduler.Config{MaxQueued: 1000}, OnChange: cfg.Catalog.Update, BatchTimeout: time.Hour, EngineWait: time.Hour,
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(pool.Close)
		cfg.Pool = pool
	}
	return NewService(cfg)
}

func german(bytes int, patience int32) *tarryv1.Submit {
	return &tarryv1.Submit{Text: strings.Repeat("a", bytes), Source: "de", Target: "de", Patience: &patience}
}

func TestTheReserveIsBoundedInBytesToo(t *testing.T) {
	s, _ := newService(t, budget.Limits{Window: 10, WindowBytes: 1 << 20, MaxHeldBytes: 1, MaxStreams: 1}).Open(nil)
	defer s.Close()
	cases := []struct {
		bytes    int
		patience int32
		want     tarryv1.ErrorReason
	}{
		{budget.ReserveBytes + 1, 0, tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE},
		{budget.ReserveBytes, 0, tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED},
		{1, 0, tarryv1.ErrorReason_ERROR_REASON_OVERLOADED},
		{budget.ReserveBytes, -1, tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED},
		{1, -1, tarryv1.ErrorReason_ERROR_REASON_OVERLOADED},
	}
	for _, c := range cases {
		_ = s.Submit(t.Context(), german(c.bytes, c.patience))
	}
	for _, c := range cases {
		if reply, err := s.Next(t.Context()); err != nil || reply.GetError().GetReason() != c.want {
			t.Errorf("%+v: got %v, %v", c, reply.GetError(), err)
		}
	}
}

func TestUnsentRepliesAreBoundedOverAllSessions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newService(t, budget.Limits{Window: 2 * budget.MaxBacklog, WindowBytes: 1, MaxHeldBytes: 1, MaxStreams: 3})
		fill := func(want int) *Session {
			t.Helper()
			s, _ := v.Open(nil)
			ctx, cancel := context.WithCancel(t.Context())
			taken := 0
			go func() {
				for s.Submit(ctx, german(0, 0)) == nil {
					taken++
				}
			}()
			synctest.Wait()
			if taken != want {
				t.Errorf("%d submits were taken, want %d", taken, want)
			}
			_, _ = s.Next(ctx)
			synctest.Wait()
			if taken != want+1 {
				t.Errorf("after a reply was read, %d were taken", taken)
			}
			cancel()
			return s
		}
		first := fill(budget.FreeReplies + budget.MaxBacklog)
		second := fill(budget.FreeReplies + 1)
		first.Close()
		second.Close()
		fill(budget.FreeReplies + budget.MaxBacklog).Close() // The closed sessions have left no backlog.
	})
}

func TestALongReplyCountsUntilItHasBeenSent(t *testing.T) {
	const long = budget.ReserveBytes + 1
	v := newService(t, budget.Limits{Window: 10, WindowBytes: 1 << 20, MaxHeldBytes: 1 << 20, MaxStreams: 1})
	s, _ := v.Open(nil)
	for _, bytes := range []int{long, budget.ReserveBytes, long} {
		_ = s.Submit(t.Context(), german(bytes, 0))
	}
	for _, want := range []int64{4*long + budget.ReserveBytes, long, 3 * long} {
		if _, _ = s.Next(t.Context()); v.cfg.Budget.HeldBytes() != want {
			t.Errorf("%d bytes are held, want %d", v.cfg.Budget.HeldBytes(), want)
		}
	}
	if s.Close(); v.cfg.Budget.HeldBytes() != 0 {
		t.Errorf("%d bytes are held after the end", v.cfg.Budget.HeldBytes())
	}
}
