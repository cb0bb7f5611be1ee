package web

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/server/web/internal/libretranslate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

func (s *fixture) waitForMemory(holds func(bytes uint64) bool) {
	s.t.Helper()
	s.waitForStatus(func(status *tarryv1.GetStatusResponse) bool { return holds(status.GetMemoryBytes()) })
}

func isNone(bytes uint64) bool { return bytes == 0 }

func TestLargeBodiesLeaveRoomForSmallOnesAndRefusalsAreCounted(t *testing.T) {
	registry := prometheus.NewRegistry()
	s := serve(t, Config{Registry: registry}, server.Config{MaxMemoryBytes: quota.MinBytes})
	padded := func(bytes int) *http.Request { return s.text(`"1"` + strings.Repeat(" ", bytes)) }
	s.do(padded(3<<20)).has(413, "--max-memory")
	s.waitForMemory(isNone)
	for range 7 {
		s.stall("", 1<<20-1)
	}
	s.do(padded(300<<10)).has(429, "memory is full")
	s.do(padded(100 << 10)).has(200)

	const want = `
# HELP tarry_http_refusals_total HTTP requests and WebSockets that were refused.
# TYPE tarry_http_refusals_total counter
tarry_http_refusals_total{code="400"} 0
tarry_http_refusals_total{code="403"} 0
tarry_http_refusals_total{code="408"} 0
tarry_http_refusals_total{code="413"} 1
tarry_http_refusals_total{code="429"} 1
tarry_http_refusals_total{code="500"} 0
tarry_http_refusals_total{code="503"} 0
`
	// A refusal is counted after its reply.
	s.waitFor(func() bool { return testutil.CollectAndCompare(registry, strings.NewReader(want)) == nil })
}

func TestAnUnfinishedSocketMessageIsChargedUntilItEnds(t *testing.T) {
	const messageBytes = 1<<20 + 1<<16 // Its buffer grows to 2 MiB.
	s := serve(t, Config{}, server.Config{MaxMemoryBytes: quota.MinBytes})
	begin := func() socket {
		conn := s.socket()
		w, _ := conn.Writer(s.ctx, websocket.MessageText)
		_, _ = w.Write(make([]byte, messageBytes)) // If it is refused, the next read says so.
		return conn
	}
	var sockets []socket
	for i := range uint64(3) {
		sockets = append(sockets, begin())
		s.waitForMemory(func(bytes uint64) bool { return bytes > (i+1)*2<<20 })
	}
	refused := begin()
	if _, _, err := refused.Read(s.ctx); websocket.CloseStatus(err) != websocket.StatusTryAgainLater {
		t.Errorf("the fourth socket ended with %v", err)
	}

	other := s.socket()
	long := strings.Repeat("Some words. ", 2000) + "End."
	other.send(submit("long", long, ""))
	other.expect("long", strings.ToUpper(long))
	for _, conn := range append(sockets, other, refused) {
		_ = conn.CloseNow()
	}
	s.waitForMemory(isNone)
}

func TestUploadsLeaveRoomForAnUrgentText(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{FilePatience: 1000}, server.Config{MaxQueued: 300})
	for i := range 2 {
		go s.do(s.upload("/translate_file", "a.txt", strings.Repeat(fmt.Sprintf("Line %c.\n\n", 'a'+i), 500)))
	}
	busy := fake.Batch()
	// An upload that finds the queue full still gets its stream's reserve, so there may be more.
	s.waitForStatus(func(status *tarryv1.GetStatusResponse) bool { return status.GetWaiting() >= 299 })
	urgent := s.doAsync(s.text(`"`+strings.Repeat("Now. ", 20)+`"`, "Patience", "-1"))
	s.waitForStatus(func(status *tarryv1.GetStatusResponse) bool { return status.GetWaitingUrgent() == 20 })
	fake.Answer(busy)
	for range 20 {
		answerInOrder(t, fake, "Now.")
	}
	urgent().has(200)
}

func TestAnArrayThatTheQueueRefusesCostsNoRate(t *testing.T) {
	limits := withKeys(t, "- {name: a, key: a, rate: 1000}")
	limits.MaxQueued = 40
	s, _ := serveFakeEngine(t, Config{}, limits)
	s.do(bearer(s.text(`[`+strings.Repeat(`"Some words.",`, 30)+`"End."]`), "a")).has(429, "queue is full")
	s.get("/v1/status", "Authorization", "Bearer a").has(200, `"rateLeft":1000`)
}

func TestAnIdleConnectionGivesWayButASocketDoesNot(t *testing.T) {
	s := serve(t, Config{}, server.Config{MaxMemoryBytes: quota.MinBytes}) // This allows 16.
	conn, oldest := s.socket(), s.dial("")
	for range 16 {
		s.dial("")
	}
	if _, err := io.ReadAll(oldest); err != nil {
		t.Errorf("the oldest connection was not closed: %v", err)
	}
	conn.send(submit("a", "hi", ""))
	conn.expect("a", "HI")
	s.get("/languages").has(200)
}

func TestADownloadDoesNotGiveWayToNewConnections(t *testing.T) {
	s := serve(t, Config{}, server.Config{MaxMemoryBytes: quota.MinBytes})
	const size = 64 << 20 // more than sockets buffer
	secret := s.front.service.Downloads.Add(quota.NewPool(size).Share(""), "a.txt", strings.Repeat("a", size))
	download := s.dial("GET /download_file/" + secret + " HTTP/1.0\r\n\r\n")
	_, _ = download.Read(make([]byte, 1)) // If it fails, so does the copy.
	oldest := s.dial("")
	for range 16 {
		s.dial("")
	}
	_, _ = io.ReadAll(oldest) // It returns once the server has closed the connection.
	if n, err := io.Copy(io.Discard, download); n < size {
		t.Errorf("the download ended after %d bytes: %v", n, err)
	}
}

func TestAFileWhoseChargesTogetherCouldNeverFitIsTooLarge(t *testing.T) {
	s := serve(t, Config{}, server.Config{MaxMemoryBytes: quota.MinBytes})
	line := strings.Repeat("word ", 200) + "end.\n\n"
	s.do(s.upload("/translate_file", "a.txt", strings.Repeat(line, 1900))).has(413, "--max-memory")
}

func TestAPanicInAHandlerIsA500AndLeavesNoTextInTheLog(t *testing.T) {
	core, logs := observer.New(zap.DebugLevel)
	s := startFront(t, Config{Logger: zap.New(core)})
	s.front.server.Mount(libretranslate.Dialect(), transport.Routes{SameOrigin: map[string]transport.Handler{
		"GET /page/broken": func(http.ResponseWriter, *transport.Request) error { panic("secret") },
	}})
	s.get("/page/broken").has(500, "internal error")
	if all := fmt.Sprint(logs.All()); strings.Contains(all, "secret") || !strings.Contains(all, "recovered") {
		t.Error(all)
	}
}
