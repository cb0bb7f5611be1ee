package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"go.uber.org/goleak"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/process"
)

func TestMain(m *testing.M) {
	enginetest.Main()
	openapi3filter.RegisterBodyDecoder("application/x-ndjson", openapi3filter.PlainBodyDecoder)
	goleak.VerifyTestMain(m)
}

const (
	asJSON = "application/json"
	asForm = "application/x-www-form-urlencoded"

	oneSlot = `{"ready":{"slots":1,"batchSentences":1,"models":[{"name":"m","pairs":[{"source":"en","target":"de"}]}]}}`
)

// A site is a front on loopback.
type site struct {
	t      *testing.T
	ctx    context.Context // bounds every wait of the test
	front  *Front
	host   string
	http   *http.Client
	close  func() error
	server *server.Server
	grpc   *client.Client
}

// open starts a front that has no server yet.
func open(t *testing.T, cfg Config) *site {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	s := &site{t: t, ctx: ctx, front: Start(listener, cfg), host: listener.Addr().String(), http: &http.Client{Transport: new(http.Transport)}}
	s.close = sync.OnceValue(s.front.Close)
	t.Cleanup(func() {
		cancel()
		s.http.CloseIdleConnections()
		if err := s.close(); err != nil {
			t.Errorf("Close: %v", err)
		}
	})
	return s
}

func (s *site) attach(command []string, cfg server.Config) *site {
	s.t.Helper()
	engine, err := process.New(process.Config{Command: command})
	if err != nil {
		s.t.Fatal(err)
	}
	cfg.Engines, cfg.CacheBytes = []worker.Engine{engine}, cmp.Or(cfg.CacheBytes, -1)
	return s.start(cfg)
}

// start starts a server, and puts it behind the front.
func (s *site) start(cfg server.Config) *site {
	s.t.Helper()
	var err error
	if s.server, err = server.Start(s.ctx, cfg); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(s.server.Shutdown)
	conn, hangUp, err := s.server.Dial()
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(hangUp)
	if err := s.front.Attach(s.ctx, conn); err != nil {
		s.t.Fatal(err)
	}
	s.grpc = client.New(conn)
	return s
}

func serve(t *testing.T, cfg Config, limits server.Config) *site {
	t.Helper()
	return open(t, cfg).attach(enginetest.UppercaseEngine(), limits)
}

func serveFakeEngine(t *testing.T, cfg Config, limits server.Config) (*site, *enginetest.FakeEngine) {
	t.Helper()
	fake := enginetest.NewFakeEngine(t, oneSlot)
	return open(t, cfg).attach(fake.Command(), limits), fake
}

// until asks for the status until it is as wanted.
func (s *site) until(want func(*tarryv1.GetStatusResponse) bool) {
	s.t.Helper()
	for tick := time.Tick(time.Millisecond); ; <-tick {
		status, err := s.grpc.Status(s.ctx)
		if err == nil && want(status) {
			return
		}
		if s.ctx.Err() != nil {
			s.t.Fatal("the status never became as wanted")
		}
	}
}

func (s *site) untilWaiting(n uint32) {
	s.t.Helper()
	s.until(func(status *tarryv1.GetStatusResponse) bool { return status.GetWaiting() == n })
}

func (s *site) untilAlone() {
	s.t.Helper()
	s.until(func(status *tarryv1.GetStatusResponse) bool {
		return status.GetStreams() == 1 && status.GetWaiting() == 0
	})
}

func (s *site) heldBodyBytes() int64 {
	bodies := s.front.backend.Load().bodies
	bodies.mu.Lock()
	defer bodies.mu.Unlock()
	return bodies.all
}

// request makes one for a route such as "POST /translate". Headers are names and values in turn.
func (s *site) request(route, kind, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	r, err := http.NewRequestWithContext(s.ctx, method, "http://"+s.host+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	if kind != "" {
		r.Header.Set("Content-Type", kind)
	}
	for ; len(headers) > 0; headers = headers[2:] {
		r.Header.Set(headers[0], headers[1])
	}
	return r
}

// upload makes a multipart request with a file, for German. Fields are names and values in turn.
func (s *site) upload(path, name, content string, fields ...string) *http.Request {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for fields = append(fields, "source", "en", "target", "de"); len(fields) > 0; fields = fields[2:] {
		_ = form.WriteField(fields[0], fields[1])
	}
	file, _ := form.CreateFormFile("file", name)
	_, _ = io.WriteString(file, content)
	form.Close()
	return s.request("POST "+path, form.FormDataContentType(), body.String())
}

type answer struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

var described = sync.OnceValues(func() (routers.Router, error) {
	description, err := openapi3.NewLoader().LoadFromData(openAPI)
	if err != nil {
		return nil, err
	}
	description.Servers = nil
	return legacy.NewRouter(description) // which validates it
})

// do sends a request, and checks the reply against the OpenAPI description. Any goroutine may call it.
func (s *site) do(r *http.Request) answer {
	s.t.Helper()
	response, err := s.http.Do(r)
	if err != nil {
		return answer{t: s.t, body: err.Error()}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)

	router, err := described()
	if err == nil && r.Method != http.MethodOptions && r.URL.Path != "/" && !strings.HasPrefix(r.URL.Path, "/page/") {
		input := &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r},
			Status:                 response.StatusCode, Header: response.Header, Options: &openapi3filter.Options{IncludeResponseStatus: true},
		}
		if input.RequestValidationInput.Route, _, err = router.FindRoute(r); err == nil {
			err = openapi3filter.ValidateResponse(s.ctx, input.SetBodyBytes(body))
		}
	}
	if err != nil {
		s.t.Errorf("%s %s is not as described: %.500v", r.Method, r.URL.Path, err)
	}
	return answer{s.t, response.StatusCode, response.Header, string(body)}
}

// later sends a request, and returns what waits for its answer.
func (s *site) later(r *http.Request) func() answer {
	done := make(chan answer, 1)
	go func() { done <- s.do(r) }()
	return func() answer { return <-done }
}

func (s *site) get(path string, headers ...string) answer {
	s.t.Helper()
	return s.do(s.request("GET "+path, "", "", headers...))
}

func (s *site) post(path, kind, body string) answer {
	s.t.Helper()
	return s.do(s.request("POST "+path, kind, body))
}

// text makes a request to translate q, which is JSON, into German.
func (s *site) text(q string, headers ...string) *http.Request {
	return s.request("POST /translate", asJSON, `{"source":"en","target":"de","q":`+q+`}`, headers...)
}

// is checks for status 200 and exactly the JSON.
func (a answer) is(want string) {
	a.t.Helper()
	var got, wanted any
	if err := json.Unmarshal([]byte(want), &wanted); err != nil {
		a.t.Fatal(err)
	}
	if _ = json.Unmarshal([]byte(a.body), &got); a.status != http.StatusOK || !reflect.DeepEqual(got, wanted) {
		a.t.Errorf("got %d %.500s, want 200 %s", a.status, a.body, want)
	}
}

// has checks the status, and that the body has each of the parts.
func (a answer) has(status int, parts ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Errorf("got %d %.500s, want %d", a.status, a.body, status)
	}
	for _, part := range parts {
		if !strings.Contains(a.body, part) {
			a.t.Errorf("no %q in %.500s", part, a.body)
		}
	}
	return a
}

func (a answer) hasHeader(name, want string) answer {
	a.t.Helper()
	if got := a.header.Get(name); got != want {
		a.t.Errorf("%s is %q, want %q", name, got, want)
	}
	return a
}

// answerInOrder checks that the engine is given the texts, one at a time, and answers each.
func answerInOrder(t *testing.T, fake *enginetest.FakeEngine, texts ...string) {
	t.Helper()
	for _, want := range texts {
		batch := fake.Batch()
		if got := batch.Texts()[0]; got != want {
			t.Errorf("the engine got %q, want %q", got, want)
		}
		fake.Answer(batch)
	}
}
