package client_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/process"
)

func TestMain(m *testing.M) {
	enginetest.Main()
	goleak.VerifyTestMain(m)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// listen serves on loopback until stop is called.
func listen(cfg server.Config) (address string, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	srv, listener := must(server.Start(ctx, cfg)), must(net.Listen("tcp", "127.0.0.1:0"))
	served := make(chan error)
	go func() { served <- srv.Serve(ctx, listener) }()
	return listener.Addr().String(), func() {
		cancel()
		must(0, <-served)
	}
}

func dial(t *testing.T, command []string, cfg server.Config) (context.Context, *grpc.ClientConn) {
	cfg.Engines = []worker.Engine{must(process.New(process.Config{Command: command}))}
	address, stop := listen(cfg)
	t.Cleanup(stop)
	conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() { conn.Close() })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx, conn
}

func connect(t *testing.T, command []string, cfg server.Config) (context.Context, *client.Client) {
	ctx, conn := dial(t, command, cfg)
	return ctx, client.New(conn)
}

func request(text string) client.Request { return client.Request{ID: text, Text: text, Target: "de"} }

func reasonOf(err error) string {
	failed, ok := errors.AsType[*client.Error](err)
	if !ok {
		return "not a request's failure"
	}
	return strings.TrimPrefix(failed.Reason.String(), "ERROR_REASON_")
}

func TestEveryRequestSucceedsThroughAFullQueueAndASmallWindow(t *testing.T) {
	ctx, c := connect(t, enginetest.UppercaseEngine(), server.Config{MaxQueued: 20, StreamWindow: 200})
	stream := must(c.Stream(ctx))
	text := func(i uint64) string { return strings.Repeat("Line "+strconv.FormatUint(i, 10)+"! ", 5) }
	const n = 60
	go func() {
		for i := range uint64(n) {
			must(0, stream.Submit(ctx, request(text(i))))
		}
		must(0, stream.CloseSend())
	}()

	seen := make(map[uint64]bool)
	for range n {
		r := must(stream.Recv())
		if seen[r.Index] || r.Err != nil || r.ID != text(r.Index) || r.Text != strings.ToUpper(r.ID) {
			t.Fatalf("reply = %+v", r)
		}
		seen[r.Index] = true
	}
	if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
		t.Errorf("the stream ended with %v", err)
	}
	if err := stream.Submit(ctx, request("late")); err == nil {
		t.Error("a closed stream took a request")
	}
}

func TestBulkWorkLeavesRoomForUrgentRequestsAndCancels(t *testing.T) {
	fake := enginetest.NewFakeEngine(t, strings.Replace(enginetest.Ready, `"slots":2`, `"slots":1,"expressSlots":1`, 1))
	ctx, c := connect(t, fake.Command(), server.Config{StreamWindow: 32})
	stream := must(c.Stream(ctx))

	ended, cancel := context.WithCancel(ctx)
	cancel()
	bulk := 0
	for stream.Submit(ended, request("bulk")) == nil { // fails only if it would have to wait
		bulk++
	}
	if bulk != 30 {
		t.Errorf("%d bulk requests fit", bulk)
	}
	fake.Batch()

	must(0, stream.Submit(ended, client.Request{Text: "urgent", Target: "de", Patience: -1}))
	fake.Answer(fake.Batch())
	if r := must(stream.Recv()); r.Text != "URGENT" || r.Index != 30 {
		t.Errorf("reply = %+v", r)
	}

	must(0, stream.CloseSend())
	must(0, stream.Cancel("bulk"))
	for range bulk {
		if r := must(stream.Recv()); reasonOf(r.Err) != "CANCELLED" {
			t.Fatalf("reply = %+v", r)
		}
	}
	if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
		t.Errorf("the stream ended with %v", err)
	}
}

// fillQueue makes the queue of a server with MaxQueued 20 refuse all that is past a reserve.
func fillQueue(ctx context.Context, t *testing.T) (*client.Client, *client.Stream, *enginetest.FakeEngine) {
	fake := enginetest.NewFakeEngine(t, strings.Replace(enginetest.Ready, `"slots":2`, `"slots":1`, 1))
	_, c := connect(t, fake.Command(), server.Config{MaxQueued: 20})
	stream := must(c.Stream(ctx))
	must(0, stream.Submit(ctx, request(strings.Repeat("Hi! ", 20))))
	return c, stream, fake
}

// awaitReplies returns once the stream has seen the replies to all that it has sent.
func awaitReplies(ctx context.Context, t *testing.T, stream *client.Stream) {
	t.Helper()
	must(0, stream.Submit(ctx, client.Request{}))
	if r := must(stream.Recv()); reasonOf(r.Err) != "INVALID_REQUEST" {
		t.Fatalf("reply = %+v", r)
	}
}

func TestARefusedRequestCanStillBeCancelledOrReprioritized(t *testing.T) {
	ctx := t.Context()
	_, stream, fake := fillQueue(ctx, t)
	full := fake.Batch()
	must(0, stream.Submit(ctx, request("gone")))
	must(0, stream.Submit(ctx, request("hurried")))
	awaitReplies(ctx, t, stream)

	must(0, stream.Cancel("gone"))
	if r := must(stream.Recv()); r.ID != "gone" || r.Index != 1 || reasonOf(r.Err) != "CANCELLED" {
		t.Errorf("reply = %+v", r)
	}
	must(0, stream.Reprioritize("hurried", -1))
	awaitReplies(ctx, t, stream)
	fake.Answer(full)
	must(stream.Recv())
	go func() { _, _ = stream.Recv() }() // in case it is refused once more
	if b := fake.Batch(); !b.Urgent || b.Items[0].Text != "hurried" {
		t.Errorf("batch = %+v", b)
	}
}

func TestARefusalIsFinalIfTheTimeoutWouldPassFirst(t *testing.T) {
	ctx := t.Context()
	c, stream, fake := fillQueue(ctx, t)
	fake.Batch()
	req := client.Request{Text: strings.Repeat("Hi! ", 17), Target: "de", Timeout: 240 * time.Millisecond}
	must(0, stream.Submit(ctx, req))
	_, err := c.Translate(ctx, req)
	if r := must(stream.Recv()); reasonOf(r.Err) != "OVERLOADED" || reasonOf(err) != "OVERLOADED" {
		t.Errorf("stream: %v; call: %v", r.Err, err)
	}
}

func TestTranslateSendsAgainAfterARefusal(t *testing.T) {
	calls := 0
	c := client.New(fakeConn{func(out any) error {
		calls++
		if calls < 3 {
			refusal := &tarryv1.Error{Reason: tarryv1.ErrorReason_ERROR_REASON_OVERLOADED, RetryAfter: durationpb.New(1)}
			return must(status.New(codes.ResourceExhausted, "").WithDetails(refusal)).Err()
		}
		out.(*tarryv1.TranslateTextResponse).Text = "Hallo"
		return nil
	}})
	if r, err := c.Translate(t.Context(), request("Hello")); err != nil || r.Text != "Hallo" || calls != 3 {
		t.Errorf("got %+v, %v after %d calls", r, err, calls)
	}
}

type fakeConn struct{ invoke func(out any) error }

func (c fakeConn) Invoke(_ context.Context, _ string, _, out any, _ ...grpc.CallOption) error {
	return c.invoke(out)
}

func (fakeConn) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errors.ErrUnsupported
}

func TestWhatWouldEndTheStreamIsRefusedBeforeItIsSent(t *testing.T) {
	ctx, c := connect(t, enginetest.UppercaseEngine(), server.Config{})
	stream := must(c.Stream(ctx))
	for want, req := range map[string]client.Request{
		"INVALID_REQUEST": {Text: "caf\xe9", Target: "de"},
		"TOO_LARGE":       {Text: strings.Repeat("a", 5<<20), Target: "de"},
	} {
		if err := stream.Submit(ctx, req); reasonOf(err) != want {
			t.Errorf("Submit = %v, want %s", err, want)
		}
	}
	must(0, stream.Cancel("\xff"))
	must(0, stream.Submit(ctx, request("fine")))
	if r := must(stream.Recv()); r.Text != "FINE" || r.Index != 0 {
		t.Errorf("reply = %+v", r)
	}
}

func TestAStreamThatADrainAnswersWholeEndsCleanly(t *testing.T) {
	fake := enginetest.NewFakeEngine(t, enginetest.Ready)
	address, stop := listen(server.Config{Engines: []worker.Engine{must(process.New(process.Config{Command: fake.Command()}))}})
	conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	stream := must(client.New(conn).Stream(t.Context()))
	must(0, stream.Submit(t.Context(), request("last")))
	must(0, stream.CloseSend())
	fake.Answer(fake.Batch())
	stop()

	if r := must(stream.Recv()); r.Text != "LAST" {
		t.Errorf("reply = %+v", r)
	}
	if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
		t.Errorf("the stream ended with %v", err)
	}
}

func TestAReplyMayPassGRPCsDefaultSize(t *testing.T) {
	ctx, c := connect(t, enginetest.UppercaseEngine(), server.Config{MaxTextBytes: 5 << 20, StreamWindowBytes: 5 << 20})
	req := client.Request{Text: strings.Repeat(" ", 5<<20), Target: "de"}
	stream := must(c.Stream(ctx))
	must(0, stream.Submit(ctx, req))
	if must(stream.Recv()).Text != req.Text || must(c.Translate(ctx, req)).Text != req.Text {
		t.Error("the text did not come back")
	}
}
