package request

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// newEnginelessService answers only text that is in its target language already.
func newEnginelessService(limits Limits) *Service {
	catalog := new(Catalog)
	catalog.Update(nil)
	return NewService(nil, catalog, func(context.Context, Report) {}, limits)
}

func german(bytes int, patience int32) *tarryv1.Submit {
	return &tarryv1.Submit{Text: strings.Repeat("a", bytes), Source: "de", Target: "de", Patience: &patience}
}

func TestTheReserveIsBoundedInBytesToo(t *testing.T) {
	s, _ := newEnginelessService(Limits{MaxTextBytes: 1 << 20, Window: 10, WindowBytes: 1 << 20, MaxHeldBytes: 1, MaxStreams: 1}).Open(nil)
	defer s.Close()
	cases := []struct {
		bytes    int
		patience int32
		want     tarryv1.ErrorReason
	}{
		{reserveBytes + 1, 0, tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE},
		{reserveBytes, 0, tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED},
		{1, 0, tarryv1.ErrorReason_ERROR_REASON_OVERLOADED},
		{reserveBytes, -1, tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED},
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
		v := newEnginelessService(Limits{MaxTextBytes: 1, Window: 2 * maxBacklog, WindowBytes: 1, MaxHeldBytes: 1, MaxStreams: 3})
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
		first := fill(freeReplies + maxBacklog)
		second := fill(freeReplies + 1)
		first.Close()
		second.Close()
		if left := v.backlog.Load(); left != 0 {
			t.Errorf("backlog = %d", left)
		}
	})
}

func TestALongReplyCountsUntilItHasBeenSent(t *testing.T) {
	const long = reserveBytes + 1
	v := newEnginelessService(Limits{MaxTextBytes: long, Window: 10, WindowBytes: 1 << 20, MaxHeldBytes: 1 << 20, MaxStreams: 1})
	s, _ := v.Open(nil)
	for _, bytes := range []int{long, reserveBytes, long} {
		_ = s.Submit(t.Context(), german(bytes, 0))
	}
	for _, want := range []int64{4*long + reserveBytes, long, 3 * long} {
		if _, _ = s.Next(t.Context()); v.Stats().HeldBytes != want {
			t.Errorf("%d bytes are held, want %d", v.Stats().HeldBytes, want)
		}
	}
	if s.Close(); v.Stats().HeldBytes != 0 {
		t.Errorf("%d bytes are held after the end", v.Stats().HeldBytes)
	}
}
