package server

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/accesstest"
	"github.com/tarry/tarry/internal/loopback"
)

const (
	rateLimited = tarryv1.ErrorReason_ERROR_REASON_RATE_LIMITED

	twoKeys = "[{name: ann, key: hush-a}, {name: bob, key: hush-b}]"
)

// as returns the site as the holder of a key sees it.
func (s *testServer) as(key string) *testServer {
	other := *s
	other.conn = s.dial(client.WithAPIKey(key))
	other.TranslationServiceClient = tarryv1.NewTranslationServiceClient(other.conn)
	return &other
}

func (s *testServer) reload(t *testing.T, keys string) {
	t.Helper()
	accesstest.Rewrite(t, s.server.cfg.APIKeysFile, keys)
	if err := s.server.ReloadKeys(); err != nil {
		t.Fatal(err)
	}
}

// reflect opens a reflection stream, and returns what asks on it.
func reflect(ctx context.Context, conn grpc.ClientConnInterface) (ask func() error, _ grpc_reflection_v1.ServerReflection_ServerReflectionInfoClient) {
	stream, err := grpc_reflection_v1.NewServerReflectionClient(conn).ServerReflectionInfo(ctx)
	return func() error {
		if err == nil {
			_ = stream.Send(&grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}}) // Recv tells
			_, err = stream.Recv()
		}
		return err
	}, stream
}

// callAll calls every method of a service with empty messages, and checks how each ends.
func callAll(ctx context.Context, t *testing.T, conn grpc.ClientConnInterface, service grpc.ServiceDesc, want codes.Code) {
	t.Helper()
	var methods []string
	for _, m := range service.Methods {
		methods = append(methods, m.MethodName)
	}
	for _, m := range service.Streams {
		methods = append(methods, m.StreamName)
	}
	for _, method := range methods {
		err := conn.Invoke(ctx, "/"+service.ServiceName+"/"+method, new(tarryv1.GetStatusRequest), new(tarryv1.GetStatusRequest))
		if status.Code(err) != want {
			t.Errorf("%s: got %v, want %v", method, err, want)
		}
	}
}

func TestEveryCallButHealthNeedsAKeyAndJobsAnAdmin(t *testing.T) {
	core, logs := observer.New(zap.DebugLevel)
	ts := serve(t, Config{
		APIKeysFile: accesstest.Keys(t, "[{name: ann, key: hush-a}, {name: root, key: hush-r, admin: true}]"),
		Logger:      zap.New(core),
		Services: func(r grpc.ServiceRegistrar) {
			tarryv1.RegisterJobServiceServer(r, tarryv1.UnimplementedJobServiceServer{})
			tarryv1.RegisterJobMemoryServiceServer(r, tarryv1.UnimplementedJobMemoryServiceServer{})
		},
	})
	for _, header := range []string{"", "hush-a", "Basic hush-a", "Bearer ", "Bearer hush-", "Bearer HUSH-A"} {
		ctx := ts.ctx
		if header != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "authorization", header)
		}
		for _, service := range []grpc.ServiceDesc{
			tarryv1.TranslationService_ServiceDesc, tarryv1.JobService_ServiceDesc, tarryv1.JobMemoryService_ServiceDesc,
			grpc_reflection_v1.ServerReflection_ServiceDesc,
		} {
			callAll(ctx, t, ts.conn, service, codes.Unauthenticated)
		}
	}
	ts.untilHealth(grpc_health_v1.HealthCheckResponse_SERVING)

	ann := ts.as("hush-a")
	for _, service := range []grpc.ServiceDesc{tarryv1.JobService_ServiceDesc, tarryv1.JobMemoryService_ServiceDesc} {
		callAll(ts.ctx, t, ann.conn, service, codes.PermissionDenied)
		callAll(ts.ctx, t, ts.as("hush-r").conn, service, codes.Unimplemented)
	}
	if rights := ann.status().GetRights(); rights.GetName() != "ann" || rights.GetAdmin() {
		t.Errorf("rights = %v", rights)
	}
	if !ann.status().GetApiKeyRequired() || serve(t, Config{}).status().GetApiKeyRequired() {
		t.Error("api_key_required must be true exactly if the server has keys")
	}
	if all := fmt.Sprint(logs.All()); strings.Contains(all, "hush") || logs.FilterField(zap.String(apiKeyLogField, "ann")).Len() == 0 {
		t.Errorf("the log must name the key and not hold it: %s", all)
	}
}

func TestKeysHoldOnAnEmbeddersServerAndOnlyDialIsTrusted(t *testing.T) {
	ts := serve(t, Config{APIKeysFile: accesstest.Keys(t, twoKeys)})
	asBob := metadata.AppendToOutgoingContext(ts.ctx, "authorization", "bearer hush-b")
	expectName := func(ctx context.Context, conn grpc.ClientConnInterface, want string) {
		t.Helper()
		if out, err := client.New(conn).Status(ctx); err != nil || out.GetRights().GetName() != want {
			t.Errorf("got %v, %v; want the name %q", out.GetRights(), err, want)
		}
	}
	if err := loopback.With(ts.server.Register, func(conn grpc.ClientConnInterface) error {
		callAll(ts.ctx, t, conn, tarryv1.TranslationService_ServiceDesc, codes.Unauthenticated)
		expectName(asBob, conn, "bob")
		return nil
	}); err != nil {
		t.Fatal(err)
	}

	conn, closeConn, err := ts.server.Dial()
	if err != nil {
		t.Fatal(err)
	}
	defer closeConn()
	expectName(ts.ctx, conn, "")
	expectName(asBob, conn, "bob")
	callAll(metadata.AppendToOutgoingContext(ts.ctx, "authorization", ""), t, conn, tarryv1.TranslationService_ServiceDesc, codes.Unauthenticated)
}

func TestACallWithNoKeyMustSendItsMessageSoonButMayWatchHealth(t *testing.T) {
	ts := serve(t, Config{APIKeysFile: accesstest.Keys(t, twoKeys), SendTimeout: time.Second})
	watch, err := grpc_health_v1.NewHealthClient(ts.conn).Watch(ts.ctx, &grpc_health_v1.HealthCheckRequest{})
	if err != nil {
		t.Fatal(err)
	}
	keyed := ts.as("hush-a").open()
	keyed.sync()

	for method, want := range map[string]codes.Code{
		tarryv1.TranslationService_TranslateText_FullMethodName: codes.Unauthenticated,
		grpc_health_v1.Health_Check_FullMethodName:              codes.DeadlineExceeded,
		grpc_health_v1.Health_Watch_FullMethodName:              codes.DeadlineExceeded,
	} {
		call, err := ts.conn.NewStream(ts.ctx, &grpc.StreamDesc{ClientStreams: true}, method)
		if err == nil {
			err = call.RecvMsg(new(tarryv1.GetStatusRequest))
		}
		if status.Code(err) != want {
			t.Errorf("a silent %s ended with %v", method, err)
		}
	}

	keyed.sync()
	ts.stop()
	for _, want := range []string{"SERVING", "NOT_SERVING"} {
		if got, err := watch.Recv(); got.GetStatus().String() != want {
			t.Errorf("the watch got %v, %v; want %s", got, err, want)
		}
	}
	ts.conn.Close()
}

func TestPatienceIsRaisedToTheKeysLeastAndDefaultsToItsOwn(t *testing.T) {
	ts, fake := serveFakeEngine(t, strings.Replace(oneSlot, `"slots":1`, `"slots":1,"batchSentences":1`, 1), Config{APIKeysFile: accesstest.Keys(t, `
- {name: plain, key: p}
- {name: bulk, key: b, min_patience: 100}
- {name: person, key: u, min_patience: -5, default_patience: -1}`)})
	plain, bulk, person := ts.as("p").open(), ts.as("b").open(), ts.as("u").open()
	busy := occupy(t, plain, fake)

	bulk.send(submitMessage(&tarryv1.Submit{Id: "unnamed", Text: "unnamed", Target: "de"}))
	bulk.submit(200, "moved")
	bulk.reprioritize("moved", -1)
	bulk.sync()
	plain.submit(-1, "pushy")
	plain.sync()
	person.send(submitMessage(&tarryv1.Submit{Id: "default", Text: "default", Target: "de"}))
	person.submit(-5, "least")
	person.sync()

	fake.Answer(busy)
	plain.expect("busy", ok)
	for _, want := range []struct {
		on            stream
		text, warning string
	}{{person, "least", ""}, {person, "default", ""}, {plain, "pushy", "raised to 0,"}, {bulk, "unnamed", ""}, {bulk, "moved", "raised to 100,"}} {
		fake.Answer(expectBatch(t, fake, want.text))
		got := strings.Join(want.on.expect(want.text, ok).GetWarnings(), "")
		if !strings.Contains(got, want.warning) || want.warning == "" && got != "" {
			t.Errorf("%s has the warnings %q, want %q", want.text, got, want.warning)
		}
	}
}

func TestTheRateCountsCharactersOfAdmittedRequests(t *testing.T) {
	// At this rate, a minute's test gains 20 characters.
	ts, fake := serveFakeEngine(t, oneSlot, Config{APIKeysFile: accesstest.Keys(t, "[{name: a, key: a, rate: 20}, {name: b, key: b}]")})
	a := ts.as("a")
	s := a.open()
	long := strings.Repeat("é", 20)
	s.submit(0, strings.Repeat("e", 21))
	if failed := s.recv().GetError(); failed.GetReason() != tooLarge || failed.GetRetryAfter() != nil {
		t.Errorf("a text beyond the rate got %v", failed)
	}
	s.send(submitMessage(&tarryv1.Submit{Id: "unserved", Text: long, Target: "ja"}))
	s.expect("unserved", unsupported)

	s.submit(0, long, long)
	if wait := s.expect(long, rateLimited).GetError().GetRetryAfter().AsDuration(); wait <= 0 || wait > time.Minute {
		t.Errorf("retry_after = %v", wait)
	}
	if _, err := a.TranslateText(a.ctx, &tarryv1.TranslateTextRequest{Text: long, Target: "de"}); status.Code(err) != codes.ResourceExhausted {
		t.Errorf("a call got %v", err)
	}
	fake.Answer(expectBatch(t, fake, long))
	s.expect(long, ok)

	other := ts.as("b").open()
	fake.Answer(occupy(t, other, fake))
	other.expect("busy", ok)
}

func TestARequestThatTheQueueRefusesCostsNoRate(t *testing.T) {
	ts, _ := serveFakeEngine(t, oneSlot, Config{
		MaxQueued: 40, APIKeysFile: accesstest.Keys(t, "[{name: a, key: a}, {name: c, key: c, rate: 100}]"),
	})
	half := ts.as("a").open()
	half.submit(0, sentences(20))
	half.sync()
	c := ts.as("c")
	s, text := c.open(), strings.Repeat("Hi! ", 17)
	for range 3 {
		s.submit(0, text)
		s.expect(text, overloaded)
	}
	if left := c.status().GetRights().GetRateLeft(); left != 100 {
		t.Errorf("%d characters are left", left)
	}
}

func TestAKeyHoldsAsMuchOfTheQueueAsItLeavesFree(t *testing.T) {
	for name, cfg := range map[string]Config{"sentences": {MaxQueued: 960}, "bytes": {MaxQueuedBytes: 960 * len("Hi! ")}} {
		t.Run(name, func(t *testing.T) {
			cfg.APIKeysFile = accesstest.Keys(t, "[{name: a, key: a}, {name: b, key: b}, {name: c, key: c, min_patience: -1}]")
			ts, _ := serveFakeEngine(t, oneSlot, cfg)
			// hold sends so many sentences on a new stream.
			hold := func(key string, patience int32, n int, want tarryv1.ErrorReason) stream {
				t.Helper()
				s := ts.as(key).open()
				if s.submit(patience, sentences(n)); want != ok {
					s.expect(sentences(n), want)
				}
				s.sync()
				return s
			}
			hold("a", 1, 481, tooLarge)
			first := hold("a", 1, 480, ok)
			hold("a", 1, 17, overloaded)
			hold("b", 1, 241, overloaded)
			hold("b", 1, 240, ok)
			hold("c", 1, 120, ok)
			// Each less patient class has a reserve of 80, which is shared in the same way.
			hold("a", 0, 40, ok)
			hold("a", 0, 17, overloaded)
			hold("b", 0, 20, ok)
			hold("c", -1, 40, ok)
			hold("a", 1, 16, ok) // This is the stream's own reserve.

			first.cancel(sentences(8))
			first.recv()
			hold("a", 1, 300, ok)
		})
	}
}

func TestTwoKeysCannotTakeTheStreamsOfAThird(t *testing.T) {
	ts := serve(t, Config{MaxStreams: 8, APIKeysFile: accesstest.Keys(t, "[{name: a, key: a}, {name: b, key: b}, {name: c, key: c}]")})
	a, b := ts.as("a"), ts.as("b")
	first := a.open()
	first.sync()
	if ask, _ := reflect(ts.ctx, a.conn); ask() != nil {
		t.Fatal("no reflection")
	}
	for _, holder := range []*testServer{a, b} {
		holder.open().sync()
		holder.open().sync()
		holder.open().expectEnd(codes.ResourceExhausted)
		holder.status()
	}
	ts.as("c").open().sync()

	_ = first.CloseSend()
	first.expectEnd(codes.OK)
	if got := a.status().GetStreams(); got != 7 {
		t.Errorf("%d streams, want 7 with the call", got)
	}
}

// waitingJobs has a call that lasts until its context ends.
type waitingJobs struct {
	tarryv1.UnimplementedJobServiceServer
	began, ended chan struct{}
}

func (j waitingJobs) ListJobs(ctx context.Context, _ *tarryv1.ListJobsRequest) (*tarryv1.ListJobsResponse, error) {
	close(j.began)
	defer close(j.ended)
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAnAdminsCallEndsWithItsKeyOrItsRights(t *testing.T) {
	for keys, want := range map[string]codes.Code{"[]": codes.Unauthenticated, "[{name: root, key: r}]": codes.PermissionDenied} {
		jobs := waitingJobs{began: make(chan struct{}), ended: make(chan struct{})}
		ts := serve(t, Config{
			APIKeysFile: accesstest.Keys(t, "[{name: root, key: r, admin: true}]"),
			Services:    func(r grpc.ServiceRegistrar) { tarryv1.RegisterJobServiceServer(r, jobs) },
		})
		called := make(chan error)
		go func() {
			_, err := tarryv1.NewJobServiceClient(ts.as("r").conn).ListJobs(ts.ctx, new(tarryv1.ListJobsRequest))
			called <- err
		}()
		<-jobs.began
		ts.reload(t, keys)
		if err := <-called; status.Code(err) != want {
			t.Errorf("with the keys %s, the call ended with %v", keys, err)
		}
		<-jobs.ended
	}
}

func TestOneKeysUrgentWorkCannotStarveAnothers(t *testing.T) {
	ts, fake := serveFakeEngine(t, strings.Replace(oneSlot, `"slots":1`, `"slots":1,"batchSentences":1`, 1), Config{
		APIKeysFile: accesstest.Keys(t, "[{name: a, key: a, min_patience: -9}, {name: b, key: b, min_patience: -1}]"),
	})
	a, b := ts.as("a").open(), ts.as("b").open()
	a.submit(-9, "a1")
	busy := expectBatch(t, fake, "a1")
	a.submit(-9, "a2", "a3")
	a.sync()
	b.submit(-1, "b1", "b2")
	b.sync()
	fake.Answer(busy)
	for _, want := range []string{"b1", "a2", "b2", "a3"} {
		fake.Answer(expectBatch(t, fake, want))
	}
}

func TestTheCacheIsNotSharedBetweenKeys(t *testing.T) {
	ts := serve(t, Config{APIKeysFile: accesstest.Keys(t, twoKeys)})
	for _, step := range []struct {
		key  string
		hits uint64
	}{{"hush-a", 0}, {"hush-b", 0}, {"hush-a", 1}, {"hush-b", 2}} {
		holder := ts.as(step.key)
		s := holder.open()
		s.submit(0, "same")
		if s.expect("same", ok); holder.status().GetCacheHits() != step.hits {
			t.Errorf("%d hits, want %d", holder.status().GetCacheHits(), step.hits)
		}
	}
}

func TestAReloadChangesTheRightsOfOpenStreamsAndEndsThoseOfARemovedKey(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{APIKeysFile: accesstest.Keys(t, twoKeys)})
	ann, bob := ts.as("hush-a"), ts.as("hush-b")
	kept, gone := ann.open(), bob.open()
	busy := occupy(t, kept, fake)
	gone.submit(0, "waits")
	called := make(chan error)
	go func() {
		_, err := bob.TranslateText(bob.ctx, &tarryv1.TranslateTextRequest{Text: "too", Target: "de"})
		called <- err
	}()
	ask, reflection := reflect(bob.ctx, bob.conn)
	if err := ask(); err != nil {
		t.Fatal(err)
	}
	ann.untilWaiting(2)

	ts.reload(t, "- {name: ann, key: hush-a, min_patience: -1}")
	gone.expectEnd(codes.Unauthenticated)
	if _, err := reflection.Recv(); status.Code(err) != codes.Unauthenticated || status.Code(<-called) != codes.Unauthenticated {
		t.Errorf("reflection ended with %v, or the call went on", err)
	}
	ann.until(func(st *tarryv1.GetStatusResponse) bool { return st.GetWaiting() == 0 && st.GetStreams() == 2 })

	kept.submit(-1, "now")
	fake.Answer(busy)
	if b := expectBatch(t, fake, "now"); !b.Urgent {
		t.Error("the open stream has its old rights")
	}
}
