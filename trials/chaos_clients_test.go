//go:build linux

package trials

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A clientStream is one stream, on a connection of its own.
type clientStream struct {
	tarryv1.TranslationService_TranslateClient
	chaos   *chaos
	conn    *grpc.ClientConn
	socket  atomic.Pointer[net.TCPConn]
	pending pendingSubmits
}

// open starts a stream. The caller must close its connection.
func (c *chaos) open(ctx context.Context) (*clientStream, error) {
	stream := &clientStream{chaos: c}
	if c.native != nil {
		stream.pending.nativeTranslations = c.native.translations
	}
	dial := func(ctx context.Context, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			stream.socket.Store(socket.(*net.TCPConn))
		}
		return socket, err
	}
	var err error
	stream.conn, err = c.server.dial(smallWindow(), grpc.WithContextDialer(dial))
	if err != nil {
		return nil, err
	}
	stream.TranslationService_TranslateClient, err = tarryv1.NewTranslationServiceClient(stream.conn).Translate(ctx)
	if err != nil {
		stream.conn.Close()
		return nil, err
	}
	return stream, nil
}

// uniqueSubmit returns a submit whose id and text no other has.
func (c *chaos) uniqueSubmit() *tarryv1.Submit {
	n := c.submitted.Add(1)
	return &tarryv1.Submit{Id: fmt.Sprint(n), Text: fmt.Sprintf("Here is request %d.", n), NoCache: true}
}

// submitRandom submits a text. It sometimes gives it a timeout, cancels it or reprioritizes it.
func (stream *clientStream) submitRandom(random *rand.Rand) error {
	s := stream.chaos.uniqueSubmit()
	if random.IntN(10) == 0 {
		s.Text += fmt.Sprintf(" It has a second sentence, as %s should. And %[1]s has a third.", s.GetId())
	}
	if n := stream.chaos.native; n != nil && random.IntN(nativeShare) == 0 {
		s.Text = n.texts[random.IntN(len(n.texts))]
		s.Target = nativeTarget
	}
	patiences := [...]int32{-1, 0, 0, 0, 0, 0, 10, 100, 1000, 1000}
	s.Patience = new(patiences[random.IntN(len(patiences))])

	var followUp *tarryv1.TranslateRequest
	switch random.IntN(30) {
	case 0:
		followUp = &tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Cancel{Cancel: &tarryv1.Cancel{Id: s.GetId()}}}
	case 1:
		followUp = &tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Reprioritize{
			Reprioritize: &tarryv1.Reprioritize{Id: s.GetId(), Patience: patiences[random.IntN(len(patiences))]},
		}}
	case 2:
		s.Timeout = durationpb.New(1 + upTo(random, 200*time.Millisecond))
	}
	stream.pending.add(s, followUp.GetCancel() != nil)
	if err := stream.Send(submit(s)); err != nil || followUp == nil {
		return err
	}
	time.Sleep(upTo(random, 50*time.Millisecond)) // The follow-up then finds the request at any stage.
	return stream.Send(followUp)
}

func upTo(random *rand.Rand, d time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(d)))
}

// receive checks each reply, and calls onReply after it. It returns nil if the stream ends
// cleanly, with every submit answered.
func (stream *clientStream) receive(onReply func()) error {
	watchdog := time.AfterFunc(waitTimeout, func() {
		stream.chaos.fail(errors.Join(fmt.Errorf("a stream received nothing for %v", waitTimeout), stream.pending.checkEmpty()))
	})
	defer watchdog.Stop()
	for {
		reply, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return stream.pending.checkEmpty()
		}
		if err != nil {
			return err
		}
		if err := stream.pending.checkReply(reply); err != nil {
			return err
		}
		stream.chaos.replies.add(outcome(reply))
		watchdog.Reset(waitTimeout)
		onReply()
	}
}

func outcome(reply *tarryv1.TranslateResponse) string {
	switch {
	case reply.GetError() == nil && reply.GetTarget() == nativeTarget:
		return "translated natively"
	case reply.GetError() == nil:
		return "translated"
	}
	return strings.TrimPrefix(reply.GetError().GetReason().String(), "ERROR_REASON_")
}

// finish closes the sending side, and checks the remaining replies.
func (stream *clientStream) finish() error {
	if err := stream.CloseSend(); err != nil {
		return err
	}
	return stream.receive(func() {})
}

// runClient is a well-behaved client. It makes the given number of requests on a stream, or
// fewer if active ends.
func (c *chaos) runClient(active context.Context, random *rand.Rand, requests int) error {
	g, ctx := errgroup.WithContext(c.ctx)
	stream, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer stream.conn.Close()

	window := semaphore.NewWeighted(1 + random.Int64N(32))
	g.Go(func() error { return stream.receive(func() { window.Release(1) }) })
	for range requests {
		if active.Err() != nil || window.Acquire(ctx, 1) != nil || stream.submitRandom(random) != nil {
			break // If the stream broke, receive returns the reason.
		}
	}
	return errors.Join(stream.CloseSend(), g.Wait())
}
