package web

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server"
)

func TestLanguagesAreWholeOrUnavailable(t *testing.T) {
	s := startFront(t, Config{})
	s.get("/health").has(200)
	s.get("/").has(200, "<title>Tarry</title>")
	for _, path := range []string{"/languages", "/ready", "/frontend/settings"} {
		s.get(path).has(503, "starting").hasHeader("Retry-After", "1")
	}

	fake := enginetest.NewFakeEngine(t, `{"ready":{"slots":1,"models":[{"name":"m","pairs":[`+
		`{"source":"zh-Hant","target":"en"},{"source":"en","target":"pt-BR"}]}]}}`)
	s.attach(fake.Command(), server.Config{})
	const all = `[
		{"code": "en", "name": "English", "targets": ["pt-BR"]},
		{"code": "pt-BR", "name": "Brazilian Portuguese", "targets": []},
		{"code": "zh-Hant", "name": "Traditional Chinese", "targets": ["en", "pt-BR"]}]`
	s.get("/languages").is(all)
	s.get("/ready").is(`{"status": "ok"}`)
	s.post("/translate", formType, "q=1&source=zt&target=PB").is(`{"translatedText": "1"}`)

	fake.StayDown()
	fake.Crash()
	s.waitFor(func() bool { return s.get("/ready").status != http.StatusOK })
	s.get("/ready").has(503, "no live engine")
	s.get("/health").has(200)
	s.get("/languages").is(all)
}

func TestLanguagesHaveLibreTranslatesCodes(t *testing.T) {
	s := startFront(t, Config{})
	fake := enginetest.NewFakeEngine(t, `{"ready":{"slots":1,"models":[{"name":"m","pairs":[{"source":"no","target":"fil"}]}]}}`)
	s.attach(fake.Command(), server.Config{})
	s.get("/languages").has(200, `"code":"nb"`, `"targets":["tl"]`, `"code":"tl"`)
	s.get("/frontend/settings").has(200, `"target":{"code":"tl"`)
	s.post("/detect", formType, "q=Jeg+vet+ikke+hvor+han+bor.").has(200, `"language":"nb"`)
	for _, pair := range []string{"source=nb&target=tl", "source=no&target=fil"} {
		s.post("/translate", formType, "q=1&"+pair).is(`{"translatedText": "1"}`)
	}
}

func TestAClientThatLeavesCancelsItsWork(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{}, server.Config{})
	busy := s.doAsync(s.text(`"busy"`))
	batch := fake.Batch()
	for _, r := range []*http.Request{
		s.text(`["One.", "Two."]`),
		s.request("POST /translate?q=One.+Two.&source=en&target=de", "", ""),
		s.upload("/translate_file", "a.txt", "One. Two."),
		s.upload("/v1/document", "a.txt", "One. Two."),
	} {
		ctx, leave := context.WithCancel(s.ctx)
		wait := s.doAsync(r.WithContext(ctx))
		s.waitForQueued(2)
		leave()
		s.waitForQueued(0)
		wait()
	}
	fake.Answer(batch)
	busy().has(200)
}

func TestBothSidesOfTheLimitsOnARequest(t *testing.T) {
	s := serve(t, Config{MaxBodyBytes: 200}, server.Config{MaxTextBytes: 10, StreamWindow: 2})
	s.do(s.text(`"abcde fghi"`)).has(200)
	s.do(s.text(`["a", "abcde fghij"]`)).has(400, "q[1]: the text has 11 bytes; the limit is 10")
	s.post("/detect", formType, "q=abcde+fghij").has(400, "the limit is 10")
	s.do(s.text(`["a", "b"]`)).has(200)
	s.do(s.text(`["a", "b", "c"]`)).has(400, "3 texts; the limit is 2")

	for size, status := range map[int]int{200: 200, 201: 413} {
		body := fmt.Sprintf("%-*s", size, `{"q": "a", "source": "en", "target": "de"}`)
		s.post("/translate", jsonType, body).has(status)
		chunked := s.request("POST /translate", jsonType, body)
		chunked.ContentLength = -1
		s.do(chunked).has(status)
	}
	const maxHeaderBytes = 64 << 10
	s.get("/", "Cookie", strings.Repeat("a", maxHeaderBytes/2)).has(200)
	s.get("/", "Cookie", strings.Repeat("a", maxHeaderBytes*2)).has(431)
}

func TestAFullServerAnswers429(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{}, server.Config{MaxStreams: 2, MaxQueued: 20})
	first := s.doAsync(s.text(`"` + strings.Repeat("One. ", 20) + `"`))
	batch := fake.Batch()
	s.do(s.text(`"`+strings.Repeat("Two. ", 17)+`"`)).has(429, "full").hasHeader("Retry-After", "1")

	s.waitForStatus(func(status *tarryv1.GetStatusResponse) bool { return status.GetStreams() == 2 })
	second := s.doAsync(s.text(`"Last.", "patience": -1`))
	s.waitForStatus(func(status *tarryv1.GetStatusResponse) bool { return status.GetStreams() == 3 })
	s.do(s.text(`"One too many."`)).has(429, "too many open")
	s.get("/v1/translate").has(429)
	s.get("/ready").has(200)
	s.get("/languages").has(200)
	s.get("/v1/status").has(200)

	for range 20 {
		fake.Answer(batch)
		batch = fake.Batch()
	}
	fake.Answer(batch)
	first().has(200)
	second().has(200)
}

// dial sends the start of a request.
func (s *fixture) dial(start string) net.Conn {
	s.t.Helper()
	conn, err := net.Dial("tcp", s.host)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.WriteString(conn, start); err != nil {
		s.t.Fatal(err)
	}
	return conn
}

func TestASlowClientIsCutOffButASlowEngineIsNot(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{ClientTimeout: 300 * time.Millisecond}, server.Config{})
	patient := s.doAsync(s.text(`"busy"`))
	batch := fake.Batch()
	for start, want := range map[string]string{
		"POST /translate HTTP/1.1\r\nHost: a\r\n":                           "",
		"POST /translate HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nq": "HTTP/1.1 408",
		"GET /health HTTP/1.1\r\nHost: a\r\n\r\n":                           "HTTP/1.1 200",
	} {
		if got, err := io.ReadAll(s.dial(start)); err != nil || !strings.HasPrefix(string(got), want) {
			t.Errorf("%q got %q, %v; want %q and then the end", start, got, err, want)
		}
	}
	fake.Answer(batch)
	patient().has(200, "BUSY")
}

func TestADownloadWhoseConditionFailsHasAWholeReply(t *testing.T) {
	s := startFront(t, Config{})
	secret := s.front.service.Downloads.Add(quota.NewPool(1<<20).Share(""), "a.txt", "Hallo")
	response, err := s.http.Do(s.request("GET /download_file/"+secret, "", "", "If-Match", `"other"`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPreconditionFailed || response.ContentLength != 0 {
		t.Errorf("got %s with a length of %d", response.Status, response.ContentLength)
	}
}

func TestAClientThatDoesNotReadIsCutOff(t *testing.T) {
	core, logs := observer.New(zap.DebugLevel)
	s := startFront(t, Config{ClientTimeout: 200 * time.Millisecond, Logger: zap.New(core)})
	const size = 64 << 20 // more than sockets buffer
	secret := s.front.service.Downloads.Add(quota.NewPool(size).Share(""), "a.txt", strings.Repeat("a", size))
	conn := s.dial("GET /download_file/" + secret + " HTTP/1.1\r\nHost: a\r\n\r\n")
	s.waitFor(func() bool { return logs.Len() > 0 })
	if n, _ := io.Copy(io.Discard, conn); n >= size {
		t.Errorf("it could still read all %d bytes", n)
	}
}

func TestADrainFinishesAdmittedWorkAndRefusesTheRest(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{}, server.Config{})
	admitted := s.doAsync(s.text(`"busy"`))
	batch := fake.Batch()
	var stopping sync.WaitGroup
	stopping.Go(func() {
		s.server.Shutdown()
		_ = s.close()
	})
	s.waitForStatus((*tarryv1.GetStatusResponse).GetDraining)
	s.do(s.text(`"late"`)).has(503, "shutting down")
	s.do(s.upload("/translate_file", "a.txt", "late")).has(503, "shutting down")
	s.get("/v1/translate").has(503, "shutting down")
	s.get("/ready").has(503)
	s.get("/languages").has(200)
	fake.Answer(batch)
	admitted().is(`{"translatedText": "BUSY"}`)
	stopping.Wait()
}

func TestOnlyTheRoutesThatTranslateAnswerOtherOrigins(t *testing.T) {
	const allow, allowed, other = "Access-Control-Allow-Origin", "https://app.example.com", "https://example.net"
	s := serve(t, Config{}, server.Config{})
	s.do(s.text(`"a"`, "Origin", other)).has(200).hasHeader(allow, "*")
	s.do(s.text(`""`, "Origin", other)).has(400).hasHeader(allow, "*")
	s.get("/languages", "Origin", other).hasHeader(allow, "*")
	preflight := func(s *fixture, path, origin string) reply {
		return s.do(s.request("OPTIONS "+path, "", "", "Origin", origin,
			"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "content-type,patience"))
	}
	preflight(s, "/translate", other).hasHeader(allow, "*").hasHeader("Access-Control-Allow-Headers", "content-type,patience")
	for _, path := range []string{"/", "/v1/status", "/v1/jobs", "/ready"} {
		s.get(path, "Origin", other).has(200).hasHeader(allow, "")
		preflight(s, path, other).hasHeader(allow, "")
	}

	s = serve(t, Config{AllowOrigins: []string{"https://*.example.com"}}, server.Config{})
	s.do(s.text(`"a"`, "Origin", allowed)).has(200).hasHeader(allow, allowed)
	s.do(s.text(`"a"`, "Origin", "http://"+s.host)).has(200)
	s.do(s.text(`"a"`)).has(200)
	preflight(s, "/translate", other).hasHeader(allow, "")
	for _, origin := range []string{other, "null"} {
		s.do(s.text(`"a"`, "Origin", origin)).has(403, "--allow-origin").hasHeader(allow, "")
		s.get("/v1/translate", "Origin", origin).has(403)
	}
}

func TestTheLogHoldsNoText(t *testing.T) {
	core, logs := observer.New(zap.DebugLevel)
	s := serve(t, Config{Logger: zap.New(core)}, server.Config{})
	s.post("/translate?q=I+refuse+secret&source=en&target=de", "", "").has(500)
	s.do(s.upload("/translate_file", "secret.txt", "secret")).has(200)
	s.get("/download_file/secret").has(404)
	if err := s.close(); err != nil || logs.Len() != 3 {
		t.Fatalf("%v, with %d entries", err, logs.Len())
	}
	for _, entry := range logs.All() {
		if line := fmt.Sprint(entry.Message, entry.ContextMap()); strings.Contains(line, "secret") {
			t.Error(line)
		}
	}
}
