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
	"github.com/tarry/tarry/internal/quota"
)

// newService returns a service for the engines. With none, it answers only text that is already
// in its target language.
func newService(t *testing.T, limits budget.Limits, engines ...worker.Engine) *Service {
	return newServiceWith(t, limits, quota.New(1<<30), engines...)
}

func newServiceWith(t *testing.T, limits budget.Limits, resources *quota.Resources, engines ...worker.Engine) *Service {
	limits.MaxQueued = 1 << 20
	cfg := Config{
		Catalog: route.NewCatalog(nil), Budget: budget.New(limits, resources), Report: func(context.Context, Report) {}, Logger: zap.NewNop(),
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
	cfg.Glossary = noGlossary
	return NewService(cfg)
}

func open(t *testing.T, v *Service) *Session {
	t.Helper()
	s, err := v.Open(budget.Client{}, quota.Stream)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func german(bytes int, patience int32) *tarryv1.Submit {
	return &tarryv1.Submit{Text: strings.Repeat("a", bytes), Source: "de", Target: "de", Patience: &patience}
}

func TestTheReserveIsBoundedInBytesToo(t *testing.T) {
	s := open(t, newService(t, budget.Limits{Window: 10, WindowBytes: 1 << 20, MaxHeldBytes: 1, MaxStreams: 1}))
	cases := []struct {
		bytes    int
		patience int32
		want     tarryv1.ErrorReason
	}{
		{budget.ReserveBytes + 1, 0, tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE},
		{budget.ReserveBytes, 0, tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED},
		{2, 0, tarryv1.ErrorReason_ERROR_REASON_OVERLOADED},
		{budget.ReserveBytes, -1, tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED},
		{2, -1, tarryv1.ErrorReason_ERROR_REASON_OVERLOADED},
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

func TestUnsentRefusalsAreChargedAndThenStopTheStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const kibibytes = quota.MinBytes >> 10
		resources := quota.New(quota.MinBytes)
		v := newServiceWith(t, budget.Limits{Window: kibibytes, WindowBytes: 1, MaxHeldBytes: 1, MaxStreams: 3}, resources)
		fill := func(want int) *Session {
			t.Helper()
			s := open(t, v)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			taken := 0
			go func() {
				for s.Submit(ctx, german(2, 0)) == nil {
					taken++
				}
			}()
			synctest.Wait()
			if taken != want {
				t.Errorf("%d submits were taken, want %d", taken, want)
			}
			return s
		}
		const exempt = 96 // A refusal takes 1 KiB.
		first, second := fill(kibibytes/2+exempt), fill(exempt)
		first.Close()
		if second.Close(); resources.Held() != 0 {
			t.Errorf("%d bytes are held after the end", resources.Held())
		}
	})
}

func TestALongReplyCountsUntilItHasBeenSent(t *testing.T) {
	const long = quota.SmallMessageBytes + 1
	resources := quota.New(1 << 30)
	s := open(t, newServiceWith(t, budget.Limits{Window: 10, WindowBytes: 1 << 20, MaxHeldBytes: 1 << 20, MaxStreams: 1}, resources))
	for _, c := range []struct{ bytes, want int }{{long, 3 * long}, {long - 1, 0}, {long, 3 * long}} {
		_ = s.Submit(t.Context(), german(c.bytes, 0))
		if resources.Held() < c.bytes {
			t.Errorf("%d bytes are held for a reply of %d", resources.Held(), c.bytes)
		}
		if _, _ = s.Next(t.Context()); resources.Held() != c.want {
			t.Errorf("%d bytes are held, want %d", resources.Held(), c.want)
		}
	}
	if s.Close(); resources.Held() != 0 {
		t.Errorf("%d bytes are held after the end", resources.Held())
	}
}

func TestWhenMemoryIsFullLessPatientWorkAndAFewSentencesAreStillAdmitted(t *testing.T) {
	resources := quota.New(quota.MinBytes)
	v := newServiceWith(t, budget.Limits{Window: 10, WindowBytes: 4 << 20, MaxHeldBytes: 1 << 30, MaxStreams: 1}, resources)
	s := open(t, v)
	resources.Memory.Share("").Force(quota.MinBytes / 2)
	for _, c := range []struct {
		bytes    int
		patience int32
		want     tarryv1.ErrorReason
	}{
		{100, 1, tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED},
		{10_000, 1, tarryv1.ErrorReason_ERROR_REASON_OVERLOADED},
		{10_000, 0, tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED},
		{10_000, -1, tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED},
		{1 << 20, -1, tarryv1.ErrorReason_ERROR_REASON_OVERLOADED},
	} {
		_ = s.Submit(t.Context(), german(c.bytes, c.patience))
		if reply, err := s.Next(t.Context()); err != nil || reply.GetError().GetReason() != c.want {
			t.Errorf("%+v: got %v, %v", c, reply.GetError(), err)
		}
	}
}
