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

// A call is one stream, on a connection of its own.
type call struct {
	tarryv1.TranslationService_TranslateClient
	chaos  *chaos
	conn   *grpc.ClientConn
	socket atomic.Pointer[net.TCPConn]
	ledger ledger
}

// open starts a call. The caller owes its connection a Close.
func (c *chaos) open(ctx context.Context) (*call, error) {
	k := &call{chaos: c}
	var err error
	k.conn, err = c.server.dial(smallWindow(), grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			k.socket.Store(socket.(*net.TCPConn))
		}
		return socket, err
	}))
	if err != nil {
		return nil, err
	}
	if k.TranslationService_TranslateClient, err = tarryv1.NewTranslationServiceClient(k.conn).Translate(ctx); err != nil {
		k.conn.Close()
		return nil, err
	}
	return k, nil
}

// unique returns a submit whose id and text no other has.
func (c *chaos) unique() *tarryv1.Submit {
	n := c.submitted.Add(1)
	return &tarryv1.Submit{Id: fmt.Sprint(n), Text: fmt.Sprintf("Here is request %d.", n), NoCache: true}
}

// improvise submits a text, and sometimes thinks better of it.
func (k *call) improvise(random *rand.Rand) error {
	s := k.chaos.unique()
	if random.IntN(10) == 0 {
		s.Text += fmt.Sprintf(" It has a second sentence, as %s should. And %[1]s has a third.", s.GetId())
	}
	patiences := [...]int32{-1, 0, 0, 0, 0, 0, 10, 100, 1000, 1000}
	s.Patience = new(patiences[random.IntN(len(patiences))])

	var afterthought *tarryv1.TranslateRequest
	switch random.IntN(30) {
	case 0:
		afterthought = &tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Cancel{Cancel: &tarryv1.Cancel{Id: s.GetId()}}}
	case 1:
		afterthought = &tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Reprioritize{
			Reprioritize: &tarryv1.Reprioritize{Id: s.GetId(), Patience: patiences[random.IntN(len(patiences))]},
		}}
	case 2:
		s.Timeout = durationpb.New(1 + upTo(random, 200*time.Millisecond))
	}
	k.ledger.enter(s, afterthought.GetCancel() != nil)
	if err := k.Send(submit(s)); err != nil || afterthought == nil {
		return err
	}
	time.Sleep(upTo(random, 50*time.Millisecond)) // so that it meets the request anywhere on its way
	return k.Send(afterthought)
}

func upTo(random *rand.Rand, d time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(d)))
}

// listen checks each reply, and calls heard after it. It returns nil if the stream ends
// well, with every submit answered.
func (k *call) listen(heard func()) error {
	watchdog := time.AfterFunc(patience, func() {
		k.chaos.fail(errors.Join(fmt.Errorf("a stream heard nothing for %v", patience), k.ledger.balance()))
	})
	defer watchdog.Stop()
	for {
		reply, err := k.Recv()
		if errors.Is(err, io.EOF) {
			return k.ledger.balance()
		}
		if err != nil {
			return err
		}
		if err := k.ledger.settle(reply); err != nil {
			return err
		}
		k.chaos.replies.add(outcome(reply))
		watchdog.Reset(patience)
		heard()
	}
}

func outcome(reply *tarryv1.TranslateResponse) string {
	if reply.GetError() == nil {
		return "translated"
	}
	return strings.TrimPrefix(reply.GetError().GetReason().String(), "ERROR_REASON_")
}

// finish says that there is no more, and checks the remaining replies.
func (k *call) finish() error {
	if err := k.CloseSend(); err != nil {
		return err
	}
	return k.listen(func() {})
}

// converse is a well-behaved client. It makes so many requests on a stream, or fewer if
// going ends.
func (c *chaos) converse(going context.Context, random *rand.Rand, requests int) error {
	g, ctx := errgroup.WithContext(c.ctx)
	k, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer k.conn.Close()

	window := semaphore.NewWeighted(1 + random.Int64N(32))
	g.Go(func() error { return k.listen(func() { window.Release(1) }) })
	for range requests {
		if going.Err() != nil || window.Acquire(ctx, 1) != nil || k.improvise(random) != nil {
			break // listen learns why a stream broke
		}
	}
	return errors.Join(k.CloseSend(), g.Wait())
}
