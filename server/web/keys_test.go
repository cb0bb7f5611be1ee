package web

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/tarry/tarry/internal/accesstest"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server"
)

func withKeys(t *testing.T, keys string) server.Config {
	return server.Config{APIKeysFile: accesstest.Keys(t, keys)}
}

func bearer(r *http.Request, key string) *http.Request {
	r.Header.Set("Authorization", "Bearer "+key)
	return r
}

func TestRoutesNeedAKeyUnlessClientsCallThemWithout(t *testing.T) {
	core, logs := observer.New(zap.DebugLevel)
	metrics := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, "up 1")
	})
	s := serve(t, Config{Logger: zap.New(core), Metrics: metrics}, withKeys(t, "[{name: ann, key: hush-a}, {name: n, key: 12345}]"))
	for _, route := range []string{
		"POST /translate", "POST /detect", "POST /translate_file", "POST /v1/document",
		"GET /v1/translate", "GET /v1/status", "GET /v1/jobs", "GET /v1/jobs/docs/runs", "GET /metrics",
	} {
		s.do(s.request(route, "", "")).has(400, "needs an API key")
		s.do(s.request(route, "", "", "Authorization", "Basic hush-a")).has(400, "needs an API key")
		for _, key := range []string{"hush-b", "hush-é"} {
			s.do(bearer(s.request(route, "", ""), key)).has(403, "not valid")
		}
	}
	for _, path := range []string{"/", "/page/main.js", "/page/sample.txt", "/spec", "/health", "/ready", "/languages"} {
		s.get(path).has(200)
	}
	s.get("/frontend/settings").has(200, `"apiKeys":true`, `"keyRequired":true`)
	s.get("/metrics", "Authorization", "Bearer hush-a").has(200, "up 1")
	s.get("/v1/status", "Authorization", "bearer hush-a").has(200, `"name":"ann"`)

	for _, r := range []*http.Request{
		bearer(s.text(`"hi"`), "hush-a"),
		s.text(`"hi","api_key":"hush-a"`),
		s.text(`"hi","api_key":12345`),
		s.text(`"hi","api_key":"hush-a"`, "Authorization", "Basic cHJveHk="),
		s.request("POST /translate", formType, "q=hi&source=en&target=de&api_key=hush-a"),
		s.request("POST /translate?q=hi&source=en&target=de&api_key=hush-a", "", ""),
	} {
		s.do(r).is(`{"translatedText":"HI"}`)
	}
	s.do(s.text(`"hi","api_key":null`)).has(400, "needs an API key")
	s.do(s.text(`"hi","api_key":"hush\n-a"`)).has(403)

	var file struct{ TranslatedFileURL string }
	_ = json.Unmarshal([]byte(s.do(s.upload("/translate_file", "a.txt", "Hi.", "api_key", "hush-a")).has(200).body), &file)
	s.get(strings.TrimPrefix(file.TranslatedFileURL, "http://"+s.host)).has(200, "HI.")

	_ = s.close()
	if all := fmt.Sprint(logs.All()); strings.Contains(all, "hush") || logs.FilterField(zap.String("key.name", "ann")).Len() == 0 {
		t.Errorf("the log must name the key and not hold it: %s", all)
	}
}

func TestAKeysDefaultPatienceMovesTextsEitherWayAndFilesOnlyBack(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{Patience: 10, FilePatience: 1000}, withKeys(t, `
- {name: plain, key: p}
- {name: floor, key: f, min_patience: 100}
- {name: person, key: u, min_patience: -1, default_patience: -1}
- {name: night, key: n, default_patience: 5000}`))
	answers := []func() reply{s.doAsync(bearer(s.text(`"busy"`), "p"))}
	busy := fake.Batch()
	for i, r := range []*http.Request{
		bearer(s.upload("/translate_file", "a.txt", "night file"), "n"),
		bearer(s.upload("/translate_file", "a.txt", "person file"), "u"),
		bearer(s.text(`"floor"`), "f"),
		bearer(s.text(`"plain"`), "p"),
		bearer(s.upload("/translate_file", "a.txt", "zero", "patience", "0"), "n"),
		bearer(s.text(`"person"`), "u"),
	} {
		answers = append(answers, s.doAsync(r))
		s.waitForQueued(uint32(i + 1))
	}
	fake.Answer(busy)
	answerInOrder(t, fake, "person", "zero", "plain", "floor", "person file", "night file")
	for _, answer := range answers {
		answer().has(200).hasHeader(warningHeader, "")
	}

	urgent := s.doAsync(bearer(s.text(`["urgent", "1"]`, "Patience", "-1"), "p"))
	answerInOrder(t, fake, "urgent")
	urgent().hasHeader(warningHeader, `"the patience was raised to 0, the least that this API key may ask for"`)
}

func TestARaisedPatienceIsReportedOnceForAFileAndForAParagraph(t *testing.T) {
	s := serve(t, Config{}, withKeys(t, "- {name: a, key: a, min_patience: 5}"))
	const warning = `"the patience was raised to 5, the least that this API key may ask for"`
	file := s.do(bearer(s.upload("/translate_file", "a.txt", "One. Two.", "patience", "4"), "a")).has(200)
	if got := file.header.Values(warningHeader); len(got) != 1 || got[0] != warning {
		t.Errorf("the warnings are %q", got)
	}
	s.do(bearer(s.upload("/v1/document", "a.txt", "One. Two.", "patience", "4"), "a")).has(200, `"warnings":[`+warning+`]`)
	s.do(bearer(s.upload("/translate_file", "a.txt", "One.", "patience", "5"), "a")).has(200).hasHeader(warningHeader, "")
}

func TestPastTheRateIs429AndBeyondItIs400(t *testing.T) {
	s := serve(t, Config{}, withKeys(t, "- {name: a, key: a, rate: 10}"))
	s.do(bearer(s.text(`"elevenchars"`), "a")).has(400, "rate is 10 a minute")
	s.do(bearer(s.text(`["sixsix","sixsix"]`), "a")).has(400, "q has 12 characters")
	s.do(bearer(s.upload("/translate_file", "a.txt", "Hi.\n\nElevenchars"), "a")).has(400, "line 3", "rate is 10 a minute")
	s.do(bearer(s.text(`["four","five!"]`), "a")).has(200)
	for _, q := range []string{`"tenletters"`, `["a","ninechars"]`} {
		refused := s.do(bearer(s.text(q), "a")).has(429, "past its rate")
		if seconds, _ := strconv.Atoi(refused.header.Get("Retry-After")); seconds < 2 || seconds > 54 {
			t.Errorf("Retry-After is %d", seconds)
		}
	}
	s.do(bearer(s.text(`"a"`), "a")).has(200) // The refused array has spent nothing.
}

// stall sends a body's first bytes, and waits until the front has read them. The function that it
// returns reads the response's status line.
func (s *fixture) stall(header string, bytes int) (status func() string) {
	start := fmt.Sprintf("POST /translate HTTP/1.1\r\nHost: a\r\n%sContent-Length: %d\r\n\r\n%s", header, 1<<20, strings.Repeat(" ", bytes))
	conn := s.dial(start)
	s.waitFor(func() bool {
		n, _ := s.consumed.Load(conn.LocalAddr().String())
		return bytes == 0 || n == len(start)
	})
	return func() string {
		line, _ := bufio.NewReader(conn).ReadString('\n')
		return line
	}
}

func TestBodiesWithNoKeyYetHaveOneShareAndLittleTime(t *testing.T) {
	t.Parallel()
	limits := withKeys(t, "- {name: a, key: a}")
	limits.MaxMemoryBytes = quota.MinBytes
	s := serve(t, Config{}, limits)
	if got := s.stall("Authorization: Bearer wrong\r\n", 0)(); !strings.Contains(got, "403") {
		t.Errorf("before its body, a wrong key got %q", got)
	}

	var stalled []func() string
	for range 3 { // Each takes just over 1 MiB of a share of 4.
		stalled = append(stalled, s.stall("", 1<<20-1))
	}
	s.do(s.text(`"hi",` + strings.Repeat(" ", 400<<10) + `"api_key":"a"`)).has(200)
	if got := stalled[0](); !strings.Contains(got, "429") {
		t.Errorf("the oldest body, which had to give way, got %q", got)
	}
	if got := stalled[2](); !strings.Contains(got, "408") {
		t.Errorf("the newest stalled body got %q", got)
	}
}

func TestASocketTakesItsKeyAsASubprotocolAndEndsWithIt(t *testing.T) {
	limits := withKeys(t, "- {name: a, key: 'a+b/c=='}")
	s := serve(t, Config{}, limits)
	//nolint:bodyclose // Dial closes it.
	conn, _, err := websocket.Dial(s.ctx, "ws://"+s.host+"/v1/translate", &websocket.DialOptions{
		Subprotocols: []string{"bearer." + base64.RawURLEncoding.EncodeToString([]byte("a+b/c==")), "tarry"},
	})
	if err != nil || conn.Subprotocol() != "tarry" {
		t.Fatal(err)
	}
	defer conn.CloseNow() //nolint:errcheck // The server has closed it.
	_ = conn.Write(s.ctx, websocket.MessageText, []byte(`{"submit":{"text":"hi","target":"de","patience":-1}}`))
	if _, reply, err := conn.Read(s.ctx); !strings.Contains(string(reply), "raised to 0") {
		t.Errorf("got %s, %v", reply, err)
	}

	accesstest.Rewrite(t, limits.APIKeysFile, "- {name: a, key: other}")
	if err := s.server.ReloadKeys(); err != nil {
		t.Fatal(err)
	}
	if _, _, err := conn.Read(s.ctx); websocket.CloseStatus(err) != websocket.StatusPolicyViolation {
		t.Errorf("the socket ended with %v", err)
	}
}
