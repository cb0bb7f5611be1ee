package openai

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry/cmd/tarry/internal/openaitest"
	"github.com/tarry/tarry/worker"
)

// inMemory calls a handler with no socket, so that a test can run on a virtual clock.
type inMemory struct{ http.Handler }

func (m inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	w := httptest.NewRecorder()
	m.ServeHTTP(w, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func startInMemory(t *testing.T, handle func(call)) *rig {
	t.Helper()
	return start(t, configFor("http://127.0.0.1:1"), func(e *engine, _ *worker.Config) {
		e.client.http.Transport = inMemory{openaitest.Handler(handle)}
	})
}

// failTimes fails the first n calls that are no probes.
func failTimes(n int, fail func(call)) func(call) {
	var calls atomic.Int64
	return openaitest.ExceptProbes(func(c call) {
		if calls.Add(1) <= int64(n) {
			fail(c)
		} else {
			openaitest.Shout(c)
		}
	})
}

func askToWait(header string) func(call) {
	return func(c call) {
		c.Header().Set("Retry-After", header)
		c.Fail(http.StatusTooManyRequests)
	}
}

func TestRetryAfterHasSecondsOrADate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		for header, want := range map[string]time.Duration{
			"7": 7 * time.Second, "3599": maxRetryAfter - time.Second, "9999999999999": maxRetryAfter, "": 0, "-1": 0, "soon": 0,
			in(time.Minute): time.Minute, in(-time.Minute): 0, in(2 * maxRetryAfter): maxRetryAfter,
		} {
			if got := retryAfter(header); got != want {
				t.Errorf("%q is %v, want %v", header, got, want)
			}
		}
	})
}

func TestRetryAfterHoldsBackEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startInMemory(t, failTimes(1, askToWait("90")))
		start := time.Now()
		_, first := r.submit(t, "m", 0, "a secret")
		synctest.Wait()
		expectText(t, r.translate(t, "other"), "OTHER")
		if took := time.Since(start); took != 90*time.Second {
			t.Errorf("another sentence was translated after %v", took)
		}
		expectText(t, <-first, "A SECRET")
		r.expectRestarts(t, 0)
	})
}

func TestAWaitLongerThanACallMayTakeIsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		handle := failTimes(1, askToWait("600"))
		r := startInMemory(t, func(c call) {
			calls.Add(1)
			handle(c)
		})
		if err := r.translate(t, "a secret").Err; !errors.Is(err, worker.ErrNoEngine) {
			t.Errorf("got %v", err)
		}
		time.Sleep(8 * time.Minute)
		if calls.Load() != 2 {
			t.Errorf("there were %d calls, want the probe and one more", calls.Load())
		}
		r.await(true)
		expectText(t, r.translate(t, "again"), "AGAIN")
	})
}

func TestRetriesAreBoundedAndRestartNothing(t *testing.T) {
	fail := func(status int) func(call) { return func(c call) { c.Fail(status) } }
	for name, c := range map[string]struct {
		handle func(call)
		want   string // the error, unless it is empty
	}{
		"within the count": {failTimes(maxTransientFailures-1, fail(http.StatusBadGateway)), ""},
		"past the count":   {failTimes(maxTransientFailures, fail(http.StatusBadGateway)), "502 Bad Gateway"},
		"busy for a while": {failTimes(10, askToWait("0")), ""},
		"busy for ever":    {failTimes(1000, askToWait("0")), "429 Too Many Requests"},
		"silent":           {failTimes(1, call.Hang), "no answer within 1m36s"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := startInMemory(t, c.handle)
				got := r.translate(t, "a secret")
				if c.want == "" {
					expectText(t, got, "A SECRET")
				} else {
					expectError(t, got.Err, c.want)
				}
				r.expectRestarts(t, 0)
			})
		})
	}
}

func TestALongFaultOfTheWholeServerIsNotHeldAgainstASentence(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(call)
		lasts time.Duration
	}{
		"500":    {func(c call) { c.Fail(http.StatusInternalServerError) }, 50 * time.Second},
		"503":    {func(c call) { c.Fail(http.StatusServiceUnavailable) }, 2 * time.Minute},
		"silent": {call.Hang, 100 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				from := time.Now().Add(time.Second)
				r := startInMemory(t, func(got call) {
					if since := time.Since(from); since >= 0 && since < c.lasts {
						c.fault(got)
					} else {
						openaitest.Shout(got)
					}
				})
				time.Sleep(time.Second)
				expectText(t, r.translate(t, "a secret"), "A SECRET")
				r.expectRestarts(t, 1)
			})
		})
	}
}

func TestACancelEndsTheWaitForARetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startInMemory(t, failTimes(1, askToWait("60")))
		ticket, _ := r.submit(t, "m", 0, "a secret")
		synctest.Wait()
		ticket.Cancel()
		synctest.Wait()
		if busy := r.Status()[0].BusySlots; busy != 0 {
			t.Errorf("%d slots are busy", busy)
		}
		r.expectRestarts(t, 0)
	})
}
