package server

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/process"
)

func TestMain(m *testing.M) {
	enginetest.Main()
	_ = flag.Set("rapid.seed", "1") // the command line, which is parsed later, may choose another
	goleak.VerifyTestMain(m)
}

const (
	ok           = tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED
	invalid      = tarryv1.ErrorReason_ERROR_REASON_INVALID_REQUEST
	unsupported  = tarryv1.ErrorReason_ERROR_REASON_UNSUPPORTED_LANGUAGE
	tooLarge     = tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE
	cancelled    = tarryv1.ErrorReason_ERROR_REASON_CANCELLED
	timedOut     = tarryv1.ErrorReason_ERROR_REASON_TIMED_OUT
	superseded   = tarryv1.ErrorReason_ERROR_REASON_SUPERSEDED
	dropped      = tarryv1.ErrorReason_ERROR_REASON_DROPPED
	overloaded   = tarryv1.ErrorReason_ERROR_REASON_OVERLOADED
	engineFailed = tarryv1.ErrorReason_ERROR_REASON_ENGINE_FAILED
	shuttingDown = tarryv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN
)

const oneSlot = `{"ready":{"slots":1,"models":[{"name":"m","pairs":[{"source":"en","target":"de"}]}]}}`

// reporter is what testing.T and rapid.T have in common.
type reporter interface {
	Helper()
	Fatalf(string, ...any)
	Errorf(string, ...any)
	Cleanup(func())
}

// A testServer is a server on loopback, and a connection to it.
type testServer struct {
	tarryv1.TranslationServiceClient
	t       reporter
	ctx     context.Context // bounds every wait of the test
	conn    *grpc.ClientConn
	address string
	server  *Server
	stop    func()       // as SIGTERM does
	wait    func() error // for Serve
}

func engineOf(command []string) []worker.Engine {
	engine, err := process.New(process.Config{Command: command})
	if err != nil {
		panic(err)
	}
	return []worker.Engine{engine}
}

func serve(t reporter, cfg Config) *testServer {
	t.Helper()
	if cfg.Engines == nil {
		cfg.Engines = engineOf(enginetest.UppercaseEngine())
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	srv, err := Start(ctx, cfg)
	if err != nil {
		t.Fatalf("Start: %v", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("%v", err)
	}
	serving, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- srv.Serve(serving, listener) }()

	s := &testServer{t: t, ctx: ctx, server: srv, address: listener.Addr().String(), stop: stop, wait: sync.OnceValue(func() error { return <-served })}
	t.Cleanup(func() {
		stop()
		if err := s.wait(); err != nil {
			t.Errorf("Serve: %v", err)
		}
	})
	s.conn = s.dial()
	s.TranslationServiceClient = tarryv1.NewTranslationServiceClient(s.conn)
	return s
}

// serveFakeEngine serves an engine that the test plays. Unless the test asks for a cache,
// every sentence reaches it.
func serveFakeEngine(t *testing.T, ready string, cfg Config) (*testServer, *enginetest.FakeEngine) {
	fake := enginetest.NewFakeEngine(t, ready)
	cfg.Engines, cfg.CacheBytes = engineOf(fake.Command()), cmp.Or(cfg.CacheBytes, -1)
	return serve(t, cfg), fake
}

func (s *testServer) dial(options ...grpc.DialOption) *grpc.ClientConn {
	conn, err := grpc.NewClient(s.address, append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	if err != nil {
		s.t.Fatalf("%v", err)
	}
	s.t.Cleanup(func() { conn.Close() })
	return conn
}

func (s *testServer) status() *tarryv1.GetStatusResponse {
	s.t.Helper()
	out, err := s.GetStatus(s.ctx, &tarryv1.GetStatusRequest{})
	if err != nil {
		s.t.Fatalf("GetStatus: %v", err)
	}
	return out
}

// until asks for the status until it is as wanted, for changes that no message announces.
func (s *testServer) until(want func(*tarryv1.GetStatusResponse) bool) {
	s.t.Helper()
	for tick := time.Tick(time.Millisecond); !want(s.status()); {
		<-tick
	}
}

func (s *testServer) untilWaiting(n uint32) {
	s.t.Helper()
	s.until(func(st *tarryv1.GetStatusResponse) bool { return st.GetWaiting() == n })
}

func (s *testServer) untilEmpty() {
	s.t.Helper()
	s.until(func(st *tarryv1.GetStatusResponse) bool {
		return st.GetWaiting() == 0 && st.GetRunning() == 0 && st.GetHeldBytes() == 0 && st.GetStreams() == 1
	})
}

func (s *testServer) untilHealth(want grpc_health_v1.HealthCheckResponse_ServingStatus) {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	watch, err := grpc_health_v1.NewHealthClient(s.conn).Watch(ctx, &grpc_health_v1.HealthCheckRequest{})
	for err == nil {
		var got *grpc_health_v1.HealthCheckResponse
		if got, err = watch.Recv(); got.GetStatus() == want {
			return
		}
	}
	s.t.Fatalf("health never became %v: %v", want, err)
}

// A stream is a raw Translate stream.
type stream struct {
	tarryv1.TranslationService_TranslateClient
	t     reporter
	abort func()
}

func (s *testServer) open() stream { return s.openOn(s.conn) }

func (s *testServer) openOn(conn *grpc.ClientConn) stream {
	s.t.Helper()
	ctx, abort := context.WithCancel(s.ctx)
	s.t.Cleanup(abort)
	st, err := tarryv1.NewTranslationServiceClient(conn).Translate(ctx)
	if err != nil {
		s.t.Fatalf("Translate: %v", err)
	}
	return stream{st, s.t, abort}
}

func submitMessage(submit *tarryv1.Submit) *tarryv1.TranslateRequest {
	return &tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Submit{Submit: submit}}
}

func (s stream) send(message *tarryv1.TranslateRequest) {
	s.t.Helper()
	if err := s.Send(message); err != nil {
		s.t.Fatalf("Send: %v", err)
	}
}

// submit sends texts for German, each with itself as its id if it is short enough.
func (s stream) submit(patience int32, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		s.send(submitMessage(&tarryv1.Submit{Id: text[:min(len(text), 32)], Text: text, Target: "de", Patience: &patience}))
	}
}

func (s stream) cancel(id string) {
	s.t.Helper()
	s.send(&tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Cancel{Cancel: &tarryv1.Cancel{Id: id}}})
}

func (s stream) reprioritize(id string, patience int32) {
	s.t.Helper()
	s.send(&tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Reprioritize{
		Reprioritize: &tarryv1.Reprioritize{Id: id, Patience: patience},
	}})
}

func (s stream) recv() *tarryv1.TranslateResponse {
	s.t.Helper()
	reply, err := s.Recv()
	if err != nil {
		s.t.Fatalf("Recv: %v", err)
	}
	return reply
}

// expect reads the next reply, which must have the id and end for the reason.
func (s stream) expect(id string, reason tarryv1.ErrorReason) *tarryv1.TranslateResponse {
	s.t.Helper()
	reply := s.recv()
	if reply.GetId() != id[:min(len(id), 32)] || reply.GetError().GetReason() != reason {
		s.t.Fatalf("reply = %.300v, want %.32q with %v", reply, id, reason)
	}
	return reply
}

// sync returns once the server has handled all that was sent.
func (s stream) sync() {
	s.t.Helper()
	s.send(submitMessage(&tarryv1.Submit{Id: "sync"}))
	s.expect("sync", invalid)
}

func (s stream) expectEnd(code codes.Code) {
	s.t.Helper()
	reply, err := s.Recv()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if reply != nil || status.Code(err) != code {
		s.t.Fatalf("got %v, %v; want the end with %v", reply, err, code)
	}
}

// expectBatch reads the engine's next batch, which must hold the texts in order.
func expectBatch(t *testing.T, fake *enginetest.FakeEngine, texts ...string) enginetest.Batch {
	t.Helper()
	b := fake.Batch()
	if !slices.Equal(b.Texts(), texts) {
		t.Fatalf("batch = %q, want %q", b.Texts(), texts)
	}
	return b
}

// occupy keeps a one-slot engine busy, so that what follows waits.
func occupy(t *testing.T, s stream, fake *enginetest.FakeEngine) enginetest.Batch {
	t.Helper()
	s.submit(0, "busy")
	return expectBatch(t, fake, "busy")
}
