//go:build linux

package trials

import (
	"context"
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/load"
)

var (
	floodFor     = flag.Duration("flood", 10*time.Second, "how long each flood of TestFlood lasts, at least")
	floodStreams = flag.Int("streams", 100, "how many streams a flood has; a server allows 1,024")
)

const (
	capMiB = 1024
	// overload is how many times more a flood must send than the engine answers.
	overload = 10

	sentence = "The committee met on Tuesday to discuss the budget for next year, and adjourned without a vote."
)

// filled repeats a text until it nearly fills a request.
func filled(text string) string { return strings.Repeat(text, 127<<10/len(text)) }

func TestFlood(t *testing.T) {
	tarry := releaseBinary(t) // The race detector maps terabytes, which no cap allows.
	for _, c := range []struct {
		name, text string
		each       int // requests of a stream, at least
	}{
		{"sentences", sentence, 4096},                  // these fill the queue, and then their refusals fill every window
		{"documents", filled(sentence + " "), 1},       // these fill it with few requests
		{"endless sentences", filled("committee "), 1}, // these are slow to split
		{"figures", filled("1024 "), 1},                // these need no engine, so their replies pile up
	} {
		t.Run(c.name, func(t *testing.T) {
			h := newHarness(t)
			s := serveCapped(h, tarry, capMiB)
			f := startFlood(s, c.text, *floodStreams)

			var latencies []time.Duration
			start := time.Now()
			overloaded := false
			for !overloaded || time.Since(start) < *floodFor {
				if !overloaded && time.Since(start) > 3*waitTimeout {
					t.Fatalf("%.0f requests did not overload the server", f.received())
				}
				asked := time.Now()
				h.must(s.translateUrgent())
				latencies = append(latencies, time.Since(asked))
				overloaded = overloaded || f.overloaded(c.each**floodStreams)
			}

			status, err := s.status()
			h.must(err)
			used, err := s.usage()
			h.must(err)
			urgent := load.Summarize(latencies)
			t.Logf("%.0f requests of %d bytes taken from %d streams, and %d translated; peak resident memory %.0f MiB; "+
				"%d urgent sentences answered, in %.0f ms at the median and %.0f ms at most",
				f.received(), len(c.text), *floodStreams, status.GetTranslatedOther().GetRequests(), used.peakMiB,
				urgent.Count, urgent.P50, urgent.Max)
			if used.peakMiB > capMiB {
				t.Error("the server was larger than its cap")
			}

			f.end()
			h.must(s.await(checkIdle))
			h.must(s.stop())
		})
	}
}

// Surviving a cap proves nothing on a system that ignores it.
func TestFloodKillsAServerWithoutLimits(t *testing.T) {
	h := newHarness(t)
	s := serveCapped(h, releaseBinary(t), capMiB/4,
		"--max-queued=100000000", "--stream-window=100000000", "--stream-window-bytes=1GiB")
	s.exitExpected.Store(true)
	startFlood(s, sentence, 4)
	select {
	case <-s.ended:
	case <-time.After(waitTimeout):
		t.Fatal("the server outlived its cap on memory")
	}
	// Go's collector does not check the allocation of its span queue, so there it crashes on a nil pointer.
	outOfMemory := regexp.MustCompile(`out of memory|cannot allocate memory|runtime\.\(\*spanQueue\)\.tryDrain`)
	if !outOfMemory.MatchString(fmt.Sprint(s.err)) {
		t.Errorf("it died of something else: %v", s.err)
	}
}

// serveCapped starts a server whose heap and stacks cannot pass the cap. Its engine has
// no cap, since it may have the race detector.
func serveCapped(h *harness, tarry string, mebibytes int, flags ...string) *server {
	h.tb.Helper()
	const limited = `ulimit -S -d "$0" && exec "$@"`
	slow := engine{slots: 2, takes: 200 * time.Millisecond}
	return h.serve([]string{"sh", "-c", limited, strconv.Itoa(mebibytes << 10), tarry},
		append(flags, "--engine", fmt.Sprintf("sh -c '%s' unlimited %s", limited, slow.command()))...)
}

// checkIdle returns an error if the server holds anything but the call for its status.
func checkIdle(s *tarryv1.GetStatusResponse) error {
	if s.GetWaiting() > 0 || s.GetRunning() > 0 || s.GetHeldBytes() > 0 || s.GetStreams() > 1 {
		return fmt.Errorf("the server is not idle: %v", s)
	}
	return nil
}

// A flood is a client that sends as fast as it can, and never reads.
type flood struct {
	server *server
	end    func()
}

func startFlood(s *server, text string, streams int) *flood {
	s.harness.tb.Helper()
	conn, err := s.dial(smallWindow())
	s.harness.must(err)
	ctx, cancel := context.WithCancel(s.harness.ctx)
	var senders sync.WaitGroup
	f := &flood{server: s, end: func() {
		cancel()
		senders.Wait()
		conn.Close()
	}}
	s.harness.tb.Cleanup(f.end)

	for range streams {
		senders.Go(func() {
			stream, err := tarryv1.NewTranslationServiceClient(conn).Translate(ctx)
			for n := 0; err == nil; n++ {
				// A reply repeats its id, so long ones fill gRPC's buffers sooner.
				err = stream.Send(submit(&tarryv1.Submit{Id: fmt.Sprintf("%0250d", n), Text: text, NoCache: true}))
			}
		})
	}
	return f
}

// received returns how many requests the server has read, which leaves out those in buffers.
func (f *flood) received() float64 {
	f.server.harness.tb.Helper()
	n, err := f.server.metric("grpc_server_msg_received_total", `grpc_method="Translate"`)
	f.server.harness.must(err)
	return n
}

// overloaded reports whether the flood is many times what the engine answers, and the server
// has either timed out a stream, or read that many requests and come within a tenth of a bound.
func (f *flood) overloaded(requests int) bool {
	f.server.harness.tb.Helper()
	s, err := f.server.status()
	f.server.harness.must(err)
	sendTimeouts, err := f.server.sendTimeouts()
	f.server.harness.must(err)
	full := s.GetWaiting() >= s.GetLimits().GetMaxQueued()/10*9 || s.GetHeldBytes() >= s.GetLimits().GetMaxQueuedBytes()/10*9
	received := f.received()
	outpaced := received >= overload*float64(s.GetTranslatedOther().GetRequests())
	return outpaced && (full && received >= float64(requests) || sendTimeouts > 0)
}
