package openai

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry/cmd/tarry/internal/openaitest"
	"github.com/tarry/tarry/worker"
)

type call = openaitest.Call

func TestSlotsAddUpToTheCalls(t *testing.T) {
	for calls, want := range map[int][3]int{1: {1, 0, 0}, 2: {1, 1, 0}, 15: {14, 1, 0}, 16: {14, 1, 1}, maxCalls: {896, 64, 64}} {
		o := offerSlots(calls)
		if got := [3]int{o.Slots, o.ExpressSlots, o.ReservedSlots}; got != want {
			t.Errorf("%d calls are %v ordinary, express and reserved slots, want %v", calls, got, want)
		}
	}
}

func TestModelsShareTheCallsAndUrgentWorkHasRoom(t *testing.T) {
	arrived, release := make(chan string, 100), make(chan struct{})
	cfg := configFor(openaitest.Start(t, openaitest.ExceptProbes(func(c call) {
		arrived <- c.Text
		if c.Text != "now" {
			<-release
		}
		openaitest.Shout(c)
	})))
	cfg.Models, cfg.Calls = []string{"m", "org/n:8b", "m"}, 3
	r := start(t, cfg, nil)
	_, first := r.submit(t, "m", bulkPatience, "a", "b", "c")
	_, second := r.submit(t, "org/n:8b", bulkPatience, "d", "e")
	if got := slices.Sorted(slices.Values([]string{<-arrived, <-arrived})); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("the first calls are for %q", got)
	}

	_, urgent := r.submit(t, "org/n:8b", -1, "now")
	expectText(t, <-urgent, "NOW")
	for _, want := range []string{"now", "c", "d", "e"} {
		if got := <-arrived; got != want {
			t.Errorf("the next call is for %q, want %q", got, want)
		}
		release <- struct{}{}
	}
	close(release)
	for _, done := range []<-chan worker.Outcome{first, first, first, second, second} {
		if outcome := <-done; outcome.Err != nil {
			t.Error(outcome.Err)
		}
	}
}

func TestACancelEndsItsCallAndNoOther(t *testing.T) {
	arrived, ended := make(chan struct{}), make(chan struct{})
	cfg := configFor(openaitest.Start(t, openaitest.ExceptProbes(func(c call) {
		if c.Text != "slow" {
			openaitest.Shout(c)
			return
		}
		close(arrived)
		c.Hang()
		close(ended)
	})))
	cfg.Calls = 1
	r := start(t, cfg, func(_ *engine, pool *worker.Config) { pool.BatchSentences = 8 })
	ticket, done := r.submit(t, "m", 0, "slow", "next")
	<-arrived
	ticket.Waive(0)
	<-ended
	<-done
	expectText(t, <-done, "NEXT")
	r.expectRestarts(t, 0)
}

func TestABadAnswerFailsOnlyItsSentence(t *testing.T) {
	padded := func(size int) func(call) {
		const body = `{"choices":[{"message":{"content":"Ja."}}]}`
		return func(c call) { _, _ = io.WriteString(c, body+strings.Repeat(" ", size-len(body))) }
	}
	finish := func(reason, field, value string) func(call) {
		return func(c call) { c.Finish(reason, map[string]any{field: value}) }
	}
	for want, handle := range map[string]func(call){
		"cut off":               finish("length", "content", "Das ist"),
		"content filter":        finish("content_filter", "content", "Das"),
		"refused":               finish("stop", "refusal", "no secret"),
		`finish_reason "abort"`: finish("abort", "content", "Das"),
		"has no translation":    finish("stop", "reasoning_content", "Hm."),
		"400 Bad Request":       func(c call) { c.Fail(http.StatusBadRequest) },
		"403 Forbidden":         func(c call) { c.Fail(http.StatusForbidden) },
		"more than 1 MiB":       padded(maxResponseBytes + 1),
	} {
		t.Run(want, func(t *testing.T) {
			var calls atomic.Int32
			r := start(t, configFor(openaitest.Start(t, openaitest.ExceptProbes(func(c call) {
				if calls.Add(1) == 1 {
					handle(c)
				} else {
					padded(maxResponseBytes)(c)
				}
			}))), nil)
			got := r.translate(t, "a secret")
			expectError(t, got.Err, want)
			if got.Text != "" || errors.Is(got.Err, worker.ErrNoEngine) {
				t.Errorf("got %+v", got)
			}
			expectText(t, r.translate(t, "Yes."), "Ja.")
			r.expectRestarts(t, 0)
		})
	}
}

func TestAFaultThatPassesIsRetried(t *testing.T) {
	for name, fault := range map[string]func(call){
		"429":     func(c call) { c.Fail(http.StatusTooManyRequests) },
		"500":     func(c call) { c.Fail(http.StatusInternalServerError) },
		"503":     func(c call) { c.Fail(http.StatusServiceUnavailable) },
		"dropped": func(call) { panic(http.ErrAbortHandler) },
		"html":    func(c call) { _, _ = io.WriteString(c, "<p>"+c.Text) },
		"half a body": func(c call) {
			c.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(c, `{"choices":`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			r := start(t, configFor(openaitest.Start(t, openaitest.ExceptProbes(func(c call) {
				if calls.Add(1) == 1 {
					fault(c)
				} else {
					openaitest.Shout(c)
				}
			}))), nil)
			expectText(t, r.translate(t, "a secret"), "A SECRET")
			r.expectRestarts(t, 0)
		})
	}
}

func TestASentenceWaitsForAServerThatGoesAwayAndReturns(t *testing.T) {
	handler := openaitest.Handler(openaitest.Shout)
	server := httptest.NewServer(handler)
	r := start(t, configFor(server.URL), nil)
	server.Close()
	_, done := r.submit(t, "m", 0, "a secret")
	r.await(false)

	listener, err := net.Listen("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	again := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	again.Start()
	defer again.Close()
	expectText(t, <-done, "A SECRET")
	r.expectRestarts(t, 1)
}

func TestARejectionIsNamedAtOnceForAsLongAsItLasts(t *testing.T) {
	for status, want := range map[int]string{
		http.StatusUnauthorized: "openai:m: the server answered 401 Unauthorized: it refuses the key in " + KeyVariable,
		http.StatusNotFound:     "openai:m: the server answered 404 Not Found: the model's name",
	} {
		synctest.Test(t, func(t *testing.T) {
			var failure atomic.Int64
			r := startInMemory(t, func(c call) {
				if status := failure.Load(); status != 0 {
					c.Fail(int(status))
				} else {
					openaitest.Shout(c)
				}
			})
			failure.Store(int64(status))
			for _, pause := range []time.Duration{0, time.Second, 5 * time.Minute} {
				time.Sleep(pause)
				sent := time.Now()
				err := r.translate(t, "a secret").Err
				expectError(t, err, want)
				if !errors.Is(err, worker.ErrNoEngine) || strings.Contains(err.Error(), "127.0.0.1") || time.Since(sent) != 0 {
					t.Errorf("got %v after %v", err, time.Since(sent))
				}
			}
			r.await(false)
			failure.Store(0)
			r.await(true)
			expectText(t, r.translate(t, "again"), "AGAIN")
		})
	}
}
