package job

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A stalledStream's Send waits for unblock, like that of a client that does not read.
type stalledStream struct {
	grpc.ServerStream
	ctx     context.Context
	unblock chan struct{}
}

func (s stalledStream) Context() context.Context { return s.ctx }

func (s stalledStream) Send(*tarryv1.RunJobResponse) error {
	<-s.unblock
	return nil
}

func TestLongCallsEndWithTheirContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, plainJob, files{"en/a": "One"})
		unblock := make(chan struct{})
		defer close(unblock)
		h.cfg.Connect = func(context.Context, func(*client.Client) error) error { // a run that is slow to stop
			<-unblock
			return nil
		}
		must(0, h.Acquire())

		ctx, cancel := context.WithCancel(t.Context())
		var calls sync.WaitGroup
		var runErr, cancelErr error
		calls.Go(func() {
			runErr = service{m: h.Manager}.RunJob(&tarryv1.RunJobRequest{Job: "docs"}, stalledStream{ctx: ctx, unblock: unblock})
		})
		synctest.Wait()
		calls.Go(func() { _, cancelErr = service{m: h.Manager}.CancelJob(ctx, &tarryv1.CancelJobRequest{Job: "docs"}) })
		synctest.Wait()
		cancel()
		calls.Wait()
		if status.Code(runErr) != codes.Canceled || status.Code(cancelErr) != codes.Canceled {
			t.Errorf("RunJob gave %v, and CancelJob %v", runErr, cancelErr)
		}
	})
}
