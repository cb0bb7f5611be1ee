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
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"

	warningHeader = "Tarry-Warning"

	oneSlot = `{"ready":{"slots":1,"batchSentences":1,"models":[{"name":"m","pairs":[{"source":"en","target":"de"}]}]}}`
)

// A fixture is a front on loopback.
type fixture struct {
	t      *testing.T
	ctx    context.Context // bounds every wait of the test
	front  *Front
	host   string
	http   *http.Client
	close  func() error
	server *server.Server
	grpc   *client.Client
	// consumed holds, for each client address, the number of bytes that the front has read and dealt with.
	consumed sync.Map
}

type countingListener struct {
	net.Listener
	consumed *sync.Map
}

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &countingConn{TCPConn: conn.(*net.TCPConn), consumed: l.consumed}, nil
}

type countingConn struct {
	*net.TCPConn
	consumed *sync.Map
	bytes    int
}

// Read publishes the count before it reads, since a reader asks for more only once it has dealt with the rest.
func (c *countingConn) Read(p []byte) (int, error) {
	c.consumed.Store(c.RemoteAddr().String(), c.bytes)
	n, err := c.TCPConn.Read(p)
	c.bytes += n
	return n, err
}

// startFront starts a front that has no server yet.
func startFront(t *testing.T, cfg Config) *fixture {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	s := &fixture{t: t, ctx: ctx, host: listener.Addr().String(), http: &http.Client{Transport: new(http.Transport)}}
	s.front = Start(countingListener{listener, &s.consumed}, cfg)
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

func (s *fixture) attach(command []string, cfg server.Config) *fixture {
	s.t.Helper()
	engine, err := process.New(process.Config{Command: command})
	if err != nil {
		s.t.Fatal(err)
	}
	cfg.Engines = []worker.Engine{engine}
	cfg.CacheBytes = cmp.Or(cfg.CacheBytes, -1)
	return s.start(cfg)
}

// start starts a server, and puts it behind the front.
func (s *fixture) start(cfg server.Config) *fixture {
	s.t.Helper()
	var err error
	s.server, err = server.Start(s.ctx, cfg)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(s.server.Shutdown)
	conn, closeConn, err := s.server.Dial()
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(closeConn)
	if err := s.front.Attach(s.ctx, conn); err != nil {
		s.t.Fatal(err)
	}
	s.grpc = client.New(conn)
	return s
}

func serve(t *testing.T, cfg Config, limits server.Config) *fixture {
	t.Helper()
	return startFront(t, cfg).attach(enginetest.UppercaseEngine(), limits)
}

func serveFakeEngine(t *testing.T, cfg Config, limits server.Config) (*fixture, *enginetest.FakeEngine) {
	t.Helper()
	fake := enginetest.NewFakeEngine(t, oneSlot)
	return startFront(t, cfg).attach(fake.Command(), limits), fake
}

// waitFor polls until the condition holds.
func (s *fixture) waitFor(condition func() bool) {
	s.t.Helper()
	for tick := time.Tick(time.Millisecond); !condition(); <-tick {
		if s.ctx.Err() != nil {
			s.t.Fatal("the condition never held")
		}
	}
}

// waitForStatus polls the server's status until it is as wanted.
func (s *fixture) waitForStatus(want func(*tarryv1.GetStatusResponse) bool) {
	s.t.Helper()
	s.waitFor(func() bool {
		status, err := s.grpc.Status(s.ctx)
		return err == nil && want(status)
	})
}

func (s *fixture) waitForQueued(n uint32) {
	s.t.Helper()
	s.waitForStatus(func(status *tarryv1.GetStatusResponse) bool { return status.GetWaiting() == n })
}

func (s *fixture) waitForIdle() {
	s.t.Helper()
	s.waitForStatus(func(status *tarryv1.GetStatusResponse) bool {
		return status.GetStreams() == 1 && status.GetWaiting() == 0
	})
}

// request makes a request for a route such as "POST /translate". Headers are names and values in turn.
func (s *fixture) request(route, kind, body string, headers ...string) *http.Request {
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
func (s *fixture) upload(path, name, content string, fields ...string) *http.Request {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	fields = append(fields, "source", "en", "target", "de")
	for ; len(fields) > 0; fields = fields[2:] {
		_ = form.WriteField(fields[0], fields[1])
	}
	file, _ := form.CreateFormFile("file", name)
	_, _ = io.WriteString(file, content)
	form.Close()
	return s.request("POST "+path, form.FormDataContentType(), body.String())
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

var openAPIRouter = sync.OnceValues(func() (routers.Router, error) {
	description, err := openapi3.NewLoader().LoadFromFile("internal/libretranslate/openapi.yaml")
	if err != nil {
		return nil, err
	}
	description.Servers = nil
	return legacy.NewRouter(description) // This also validates the description.
})

// do sends a request, and checks the reply against the OpenAPI description. Any goroutine may call it.
func (s *fixture) do(r *http.Request) reply {
	s.t.Helper()
	response, err := s.http.Do(r)
	if err != nil {
		return reply{t: s.t, body: err.Error()}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)

	router, err := openAPIRouter()
	isDeepL := strings.HasPrefix(r.URL.Path, "/v2/") || strings.HasPrefix(r.URL.Path, "/v3/")
	if err == nil && !isDeepL && r.Method != http.MethodOptions && r.URL.Path != "/" && !strings.HasPrefix(r.URL.Path, "/page/") {
		input := &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r},
			Status:                 response.StatusCode,
			Header:                 response.Header,
			Options:                &openapi3filter.Options{IncludeResponseStatus: true},
		}
		input.RequestValidationInput.Route, _, err = router.FindRoute(r)
		if err == nil {
			err = openapi3filter.ValidateResponse(s.ctx, input.SetBodyBytes(body))
		}
	}
	if err != nil {
		s.t.Errorf("%s %s is not as described: %.500v", r.Method, r.URL.Path, err)
	}
	return reply{t: s.t, status: response.StatusCode, header: response.Header, body: string(body)}
}

// doAsync sends a request, and returns a function that waits for its response.
func (s *fixture) doAsync(r *http.Request) func() reply {
	done := make(chan reply, 1)
	go func() { done <- s.do(r) }()
	return func() reply { return <-done }
}

func (s *fixture) get(path string, headers ...string) reply {
	s.t.Helper()
	return s.do(s.request("GET "+path, "", "", headers...))
}

func (s *fixture) post(path, kind, body string) reply {
	s.t.Helper()
	return s.do(s.request("POST "+path, kind, body))
}

// text makes a request to translate q, which is JSON, into German.
func (s *fixture) text(q string, headers ...string) *http.Request {
	return s.request("POST /translate", jsonType, `{"source":"en","target":"de","q":`+q+`}`, headers...)
}

// is checks for status 200 and exactly the JSON.
func (a reply) is(want string) {
	a.t.Helper()
	var got, wanted any
	if err := json.Unmarshal([]byte(want), &wanted); err != nil {
		a.t.Fatal(err)
	}
	_ = json.Unmarshal([]byte(a.body), &got)
	if a.status != http.StatusOK || !reflect.DeepEqual(got, wanted) {
		a.t.Errorf("got %d %.500s, want 200 %s", a.status, a.body, want)
	}
}

// has checks the status, and that the body has each of the parts.
func (a reply) has(status int, parts ...string) reply {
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

func (a reply) hasHeader(name, want string) reply {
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
