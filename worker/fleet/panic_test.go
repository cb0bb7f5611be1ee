package fleet

import (
	"errors"
	"fmt"
	"testing"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	fleetv1 "github.com/tarry/tarry/gen/tarry/fleet/v1"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/worker"
)

func (c *cluster) client() *brokerClient {
	b, err := newBrokerClient(c.connect(), "", nil)
	if err != nil {
		c.t.Fatal(err)
	}
	return b
}

func TestASubscriptionHoldsABoundedBacklogAndOutlivesAPanic(t *testing.T) {
	t.Parallel()
	b := newCluster(t).client()
	b.conn.SetErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
	release, handled := make(chan struct{}), make(chan struct{}, 100)
	s, err := b.subscribe("flood", func(*nats.Msg) {
		<-release
		handled <- struct{}{}
		panic("a fault")
	})
	if err != nil {
		t.Fatal(err)
	}
	message := make([]byte, 1<<19)
	for range maxPendingBytes/len(message) + 2 {
		if err := errors.Join(b.conn.Publish("flood", message), b.conn.FlushTimeout(testTimeout)); err != nil {
			t.Fatal(err)
		}
	}
	if _, bytes, _ := s.Pending(); bytes != maxPendingBytes {
		t.Errorf("%d bytes wait, want %d", bytes, maxPendingBytes)
	}
	close(release)
	receive(t, handled)
	receive(t, handled)
}

type faultyError struct{}

func (faultyError) Error() string { panic("a fault") }

func TestAPanicOverAWorkersResultFailsOnlyItsSentence(t *testing.T) {
	t.Parallel()
	d, w := newCluster(t).startPair()
	d.submit(0, "a", "b")
	batch := w.expect("a", "b")
	_ = batch.Answer(0, worker.Result{Err: faultyError{}})
	batch.finish()
	d.expect("a: "+panics.ErrInternal.Error(), "B")
}

func TestAPanicOverAReportFailsOnlyItsBatch(t *testing.T) {
	t.Parallel()
	var got []string
	batch, _ := worker.NewBatch("m", make([]worker.Item, 2), make([]int32, 2), func(item int, r worker.Result) {
		if r.Err == nil {
			panic(r.Text)
		}
		got = append(got, fmt.Sprint(item, " ", r.Err))
	})
	b := newInflightBatch(worker.Assignment{Batch: batch}, 2)
	d := &dispatcher{brokerClient: newCluster(t).client(), inflight: map[uint64]*inflightBatch{0: b}}
	report, _ := proto.Marshal(&fleetv1.Report{Results: []*enginev1.Result{{Text: "secret"}}})
	d.onReport(&nats.Msg{Data: report})
	receive(t, b.done)
	if want := "1 " + panics.ErrInternal.Error(); len(got) != 1 || got[0] != want {
		t.Errorf("the other answers are %q, want %q", got, want)
	}
}
