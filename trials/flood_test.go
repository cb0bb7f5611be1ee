//go:build linux

package trials

import (
	"context"
	"flag"
	"fmt"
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
	tarry := released(t) // the race detector maps terabytes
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
			l := newLab(t)
			s := serveCapped(l, tarry, capMiB)
			f := startFlood(s, c.text, *floodStreams)

			var latencies []time.Duration
			for start, peaked := time.Now(), false; !peaked || time.Since(start) < *floodFor; peaked = peaked || f.peaked(c.each**floodStreams) {
				if !peaked && time.Since(start) > 3*patience {
					t.Fatalf("%.0f requests did not overload the server", f.taken())
				}
				asked := time.Now()
				l.must(s.askUrgently())
				latencies = append(latencies, time.Since(asked))
			}

			status, err := s.status()
			l.must(err)
			used, err := s.usage()
			l.must(err)
			urgent := load.Summarize(latencies)
			t.Logf("%.0f requests of %d bytes taken from %d streams, and %d translated; peak resident memory %.0f MiB; "+
				"%d urgent sentences answered, in %.0f ms at the median and %.0f ms at most",
				f.taken(), len(c.text), *floodStreams, status.GetTranslatedOther().GetRequests(), used.peakMiB,
				urgent.Count, urgent.P50, urgent.Max)
			if used.peakMiB > capMiB {
				t.Error("the server was larger than its cap")
			}

			f.end()
			l.must(s.await(idle))
			l.must(s.stop())
		})
	}
}

// Surviving a cap proves nothing on a system that ignores it.
func TestFloodKillsAServerWithoutLimits(t *testing.T) {
	l := newLab(t)
	s := serveCapped(l, released(t), capMiB/4, "--max-queued=100000000", "--stream-window=100000000", "--stream-window-bytes=1GiB")
	s.doomed.Store(true)
	startFlood(s, sentence, 4)
	select {
	case <-s.ended:
	case <-time.After(patience):
		t.Fatal("the cap does not bite")
	}
	if last := fmt.Sprint(s.err); !strings.Contains(last, "out of memory") && !strings.Contains(last, "cannot allocate memory") {
		t.Errorf("it died of something else: %s", last)
	}
}

// serveCapped starts a server whose heap and stacks cannot pass the cap. Its engine is
// let off, since that may have the race detector.
func serveCapped(l *lab, tarry string, mebibytes int, flags ...string) *server {
	l.tb.Helper()
	const limited = `ulimit -S -d "$0" && exec "$@"`
	slow := engine{slots: 2, takes: 200 * time.Millisecond}
	return l.serve([]string{"sh", "-c", limited, strconv.Itoa(mebibytes << 10), tarry},
		append(flags, "--engine", fmt.Sprintf("sh -c '%s' unlimited %s", limited, slow.command()))...)
}

// idle finds fault with a server that holds anything but the call that asks.
func idle(s *tarryv1.GetStatusResponse) error {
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
	s.lab.tb.Helper()
	conn, err := s.dial(smallWindow())
	s.lab.must(err)
	ctx, cancel := context.WithCancel(s.lab.ctx)
	var senders sync.WaitGroup
	f := &flood{server: s, end: func() {
		cancel()
		senders.Wait()
		conn.Close()
	}}
	s.lab.tb.Cleanup(f.end)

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

// taken returns how many requests the server has read, which leaves out those in buffers.
func (f *flood) taken() float64 {
	f.server.lab.tb.Helper()
	n, err := f.server.metric("grpc_server_msg_received_total", `grpc_method="Translate"`)
	f.server.lab.must(err)
	return n
}

// peaked reports whether the flood is many times what the engine answers, and the server
// has either thrown it out, or taken so many requests and come within a tenth of a bound.
func (f *flood) peaked(requests int) bool {
	f.server.lab.tb.Helper()
	s, err := f.server.status()
	f.server.lab.must(err)
	thrownOut, err := f.server.thrownOut()
	f.server.lab.must(err)
	full := s.GetWaiting() >= s.GetLimits().GetMaxQueued()/10*9 || s.GetHeldBytes() >= s.GetLimits().GetMaxQueuedBytes()/10*9
	taken := f.taken()
	return taken >= overload*float64(s.GetTranslatedOther().GetRequests()) && (full && taken >= float64(requests) || thrownOut > 0)
}
