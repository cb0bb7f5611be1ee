package client_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/accesstest"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
)

// A slowEcho takes a second over each batch.
type slowEcho struct{}

func (slowEcho) Name() string { return "echo" }

func (slowEcho) Run(ctx context.Context, ready func(worker.Offer)) error {
	models := []worker.Model{{Name: "m", Pairs: []worker.Pair{{Source: "en", Target: "de"}}}}
	ready(worker.Offer{Slots: 8, Models: models, Translate: func(_ context.Context, b *worker.Batch) (err error) {
		time.Sleep(time.Second)
		for i, item := range b.Items {
			err = errors.Join(err, b.Answer(i, worker.Result{Text: item.Text}))
		}
		return err
	}})
	<-ctx.Done()
	return nil
}

type countedStream struct {
	grpc.ClientStream
	sent *int
}

func (s countedStream) SendMsg(m any) error {
	*s.sent++
	return s.ClientStream.SendMsg(m)
}

// rateLimitedStream opens a stream with a key that has the rate, on synctest's clock. It counts what is sent.
func rateLimitedStream(t *testing.T, rate string) (stream *client.Stream, sent *int) {
	srv := must(server.Start(t.Context(), server.Config{
		Engines: []worker.Engine{slowEcho{}}, CacheBytes: -1, StreamWindow: 512,
		APIKeysFile: accesstest.Keys(t, "- {name: a, key: a, min_patience: -1, rate: "+rate+"}"),
	}))
	listener, g, sent := bufconn.Listen(1<<20), grpc.NewServer(), new(int)
	srv.Register(g)
	go g.Serve(listener) //nolint:errcheck // A failure shows as a broken stream.
	conn := must(grpc.NewClient("passthrough:///inner", client.WithAPIKey("a"),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
		grpc.WithStreamInterceptor(func(ctx context.Context, d *grpc.StreamDesc, c *grpc.ClientConn, method string, open grpc.Streamer, o ...grpc.CallOption) (grpc.ClientStream, error) {
			s, err := open(ctx, d, c, method, o...)
			return countedStream{s, sent}, err
		})))
	t.Cleanup(func() {
		conn.Close()
		srv.Shutdown()
		g.Stop()
	})
	return must(client.New(conn).Stream(t.Context())), sent
}

func TestALongFileGoesThroughAtItsRateWithFewResends(t *testing.T) {
	const lines = 1000
	for rate, perMinute := range map[string]float64{"200": 200, "12000": 12000} {
		synctest.Test(t, func(t *testing.T) {
			stream, sent := rateLimitedStream(t, rate)
			start, characters := time.Now(), 0
			go func() {
				for i := range lines {
					text := strings.Repeat("word ", 1+i*7%30)
					characters += len(text)
					must(0, stream.Submit(t.Context(), request(text)))
				}
				must(0, stream.CloseSend())
			}()
			for range lines {
				must(0, must(stream.Recv()).Err)
			}
			if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
				t.Errorf("the stream ended with %v", err)
			}
			took, least := time.Since(start).Minutes(), float64(characters)/perMinute-1
			t.Logf("at %s a minute: %d submits in %.1f min, of at least %.1f", rate, *sent, took, least)
			if *sent > 5*lines || took < least || took > 1.1*least {
				t.Error("too many submits, or the wrong time")
			}
		})
	}
}

func TestTheQueueForTheRateKeepsUrgencyCancelsAndTimeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream, _ := rateLimitedStream(t, "60")
		text := strings.Repeat("a", 60)
		for _, req := range []client.Request{
			{ID: "fits"}, {ID: "first"}, {ID: "second"}, {ID: "timed", Timeout: 90 * time.Second}, {ID: "hurried"}, {ID: "cancelled"},
		} {
			req.Text, req.Target = text, "de"
			must(0, stream.Submit(t.Context(), req))
		}
		must(stream.Recv())
		must(0, stream.Reprioritize("hurried", -1))
		must(0, stream.Cancel("cancelled"))
		for _, want := range []string{"cancelled CANCELLED", "hurried", "timed", "first", "second"} {
			r := must(stream.Recv())
			if id, reason, _ := strings.Cut(want, " "); r.ID != id || reason != "" && reasonOf(r.Err) != reason || (r.Err != nil) != (id == "cancelled" || id == "timed") {
				t.Fatalf("got %+v, want %s", r, want)
			}
		}
	})
}

func TestCancellingADeferredRequestSendsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream, sent := rateLimitedStream(t, "60")
		for _, id := range []string{"fits", "cancelled", "waits", "cancelled"} {
			must(0, stream.Submit(t.Context(), client.Request{ID: id, Text: strings.Repeat("a", 60), Target: "de"}))
		}
		must(0, stream.CloseSend())
		must(stream.Recv())

		start := time.Now()
		go func() {
			synctest.Wait() // Recv is blocked now.
			must(0, stream.Cancel("cancelled"))
		}()
		for _, index := range []uint64{1, 3} {
			if r := must(stream.Recv()); r.ID != "cancelled" || r.Index != index || reasonOf(r.Err) != "CANCELLED" {
				t.Errorf("got %+v, want request %d cancelled", r, index)
			}
		}
		if *sent != 4 || time.Since(start) != 0 {
			t.Errorf("%d messages were sent, and the replies took %v", *sent, time.Since(start))
		}

		if r := must(stream.Recv()); r.ID != "waits" || r.Err != nil {
			t.Errorf("the other deferred request got %+v", r)
		}
		if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
			t.Errorf("the stream ended with %v", err)
		}
	})
}
