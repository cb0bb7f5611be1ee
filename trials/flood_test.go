//go:build linux

package trials

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/accesstest"
	"github.com/tarry/tarry/internal/load"
)

var (
	floodFor     = flag.Duration("flood", 2*time.Second, "how long each flood of TestFlood lasts, at least")
	floodStreams = flag.Int("streams", 100, "how many clients a flood has; a server allows 1,024 streams")
)

const (
	capMiB = 1024
	// idleHeapMiB is more than a server's heap holds when it has no client.
	idleHeapMiB = 48

	// The flood's clients share two API keys, and a person has the third.
	personKey = "person-secret"
	keysFile  = `
- {name: one, key: flood-0, min_patience: -9}
- {name: two, key: flood-1, min_patience: -9}
- {name: person, key: ` + personKey + `, min_patience: -1}`
)

// A keyUse says who has API keys.
type keyUse string

const (
	nobody     keyUse = "no keys"
	everybody  keyUse = "two keys"
	onlyPerson keyUse = "strangers" // The server has keys, and the flood has none.
)

func TestFlood(t *testing.T) {
	tarry := releaseBinary(t) // The race detector maps terabytes, which no cap allows.
	for _, kind := range floodKinds() {
		for _, keys := range kind.keys {
			t.Run(kind.name+", "+string(keys), func(t *testing.T) { testFlood(t, tarry, kind, keys) })
		}
	}
}

func testFlood(t *testing.T, tarry string, kind floodKind, keys keyUse) {
	h := newHarness(t)
	profiles := freeAddress(h)
	flags := []string{"--pprof", profiles}
	if keys != nobody {
		flags = append(flags, "--api-keys", accesstest.Keys(t, keysFile))
	}
	s := serveCapped(h, tarry, capMiB, flags...)
	f := startFlood(s, kind, keys, max(*floodStreams, kind.leastClients))

	var latencies []time.Duration
	var mostHeld uint64
	for start, isFelt := time.Now(), false; !isFelt || time.Since(start) < *floodFor; {
		if !isFelt && time.Since(start) > waitTimeout {
			t.Fatal("the server has not felt the flood")
		}
		asked := time.Now()
		status, err := s.serveAPerson()
		h.must(err)
		latencies = append(latencies, time.Since(asked))
		var refusals float64
		h.must(s.reconnecting(h.ctx, func() (err error) {
			refusals, err = s.metric("tarry_refusals_total")
			return err
		}))
		mostHeld = max(mostHeld, status.GetMemoryBytes())
		isFelt = refusals > 0 || f.ended.Load() > 0 || mostHeld > 64<<20
	}
	f.end()

	used, err := s.usage()
	h.must(err)
	var heapMiB float64
	h.must(eventually(h.ctx, func() (err error) {
		heapMiB, err = s.liveHeapMiB(profiles)
		if err == nil && heapMiB > idleHeapMiB {
			return fmt.Errorf("the heap still holds %.0f MiB", heapMiB)
		}
		return err
	}))
	h.must(s.await(checkIdle))
	h.must(s.await(func(status *tarryv1.GetStatusResponse) error {
		if status.GetMemoryBytes() > 0 {
			return fmt.Errorf("%d bytes are still charged", status.GetMemoryBytes())
		}
		return nil
	}))
	person := load.Summarize(latencies)
	t.Logf("charged %d MiB at most; peak resident memory %.0f MiB; heap afterwards %.0f MiB; a person was served %d times, in %.0f ms at the median and %.0f ms at most, with %d new attempts",
		mostHeld>>20, used.peakMiB, heapMiB, person.Count, person.P50, person.Max, s.reconnects)
	if used.peakMiB > capMiB {
		t.Error("the server was larger than its cap")
	}
	h.must(s.stop())
}

// serveAPerson does what must work under any flood, each on a new connection: it asks for the health,
// the status and the languages, and has an urgent sentence translated over gRPC and over HTTP.
func (s *server) serveAPerson() (seen *tarryv1.GetStatusResponse, _ error) {
	ctx, cancel := context.WithTimeout(s.harness.ctx, waitTimeout)
	defer cancel()
	conn, err := s.dial(client.WithAPIKey(personKey))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	person := &server{process: s.process, harness: s.harness, Client: client.New(conn)}
	const text = `{"q": "Where is it?", "source": "en", "target": "de", "patience": -1, "api_key": "` + personKey + `"}`
	steps := []func() error{
		func() error {
			_, err := grpc_health_v1.NewHealthClient(conn).Check(ctx, new(grpc_health_v1.HealthCheckRequest))
			return err
		},
		func() (err error) {
			seen, err = person.status()
			return err
		},
		person.translateUrgent,
		func() error { return expectHTTP(ctx, http.MethodGet, s.readyLine.HTTP+"/languages", "", "German") },
		func() error {
			return expectHTTP(ctx, http.MethodPost, s.readyLine.HTTP+"/translate", text, "WHERE IS IT?")
		},
	}
	for _, step := range steps {
		if err := s.reconnecting(ctx, step); err != nil {
			return nil, err
		}
	}
	return seen, nil
}

// reconnecting repeats a step whose connection was closed, as clients do. In a flood of connections,
// the server closes one that stays silent for half a second, which ours may do on a busy machine.
func (s *server) reconnecting(ctx context.Context, step func() error) error {
	err := step()
	for isDisconnect(err) && ctx.Err() == nil {
		s.reconnects++
		sleep(ctx, 10*pollInterval)
		err = step()
	}
	return err
}

func isDisconnect(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) ||
		status.Code(err) == codes.Unavailable
}

func expectHTTP(ctx context.Context, method, url, body, want string) error {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := oneRequestClient().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	if err == nil && !strings.Contains(string(got), want) {
		return fmt.Errorf("%s answered %s: %s", request.URL.Path, response.Status, got)
	}
	return err
}

// liveHeapMiB collects the server's garbage, and returns what is left.
func (s *server) liveHeapMiB(profiles string) (float64, error) {
	collectErr := expectHTTP(s.harness.ctx, http.MethodGet, "http://"+profiles+"/debug/pprof/heap?gc=1", "", "")
	bytes, err := s.metric("go_memstats_heap_alloc_bytes")
	return bytes / (1 << 20), cmp.Or(collectErr, err)
}

func freeAddress(h *harness) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	h.must(err)
	defer listener.Close()
	return listener.Addr().String()
}

// Surviving a cap proves nothing on a system that ignores it.
func TestFloodKillsAServerWithoutLimits(t *testing.T) {
	h := newHarness(t)
	s := serveCapped(h, releaseBinary(t), capMiB/4,
		"--max-memory=100GiB", "--max-queued=100000000", "--stream-window=100000000", "--stream-window-bytes=1GiB")
	s.exitExpected.Store(true)
	startFlood(s, floodKind{send: streamTexts(sentence, 0)}, nobody, 4)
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
