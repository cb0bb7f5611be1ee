package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	fleetv1 "github.com/tarry/tarry/gen/tarry/fleet/v1"
	"github.com/tarry/tarry/worker"
)

// fetch is [worker.Offer]'s Fetch for a member. It returns only a failure, because an engine that
// has fetched a model joins again as another kind, and its old membership ends ctx. So the
// engines that share a queue all have the same models, and none takes a batch that it cannot start.
func (d *dispatcher) fetch(ctx context.Context, engine, model string) (worker.Model, error) {
	for {
		var status fleetv1.FetchStatus
		err := d.request(ctx, d.fetchSubject(engine), &fleetv1.Fetch{Model: model}, &status)
		// A request that fails is repeated. If the worker has gone, its lease ends ctx.
		if err == nil && status.GetError() != "" {
			return worker.Model{}, errors.New(status.GetError())
		}
		if !sleepHeartbeat(ctx) {
			return worker.Model{}, ctx.Err()
		}
	}
}

// onFetch answers a dispatcher that waits for a missing model.
func (e *hostedEngine) onFetch(msg *nats.Msg) {
	var request fleetv1.Fetch
	if proto.Unmarshal(msg.Data, &request) != nil {
		return
	}
	var status fleetv1.FetchStatus
	if err := e.pool.Fetch(request.GetModel()); err != nil {
		status.Error = strings.ToValidUTF8(err.Error(), "?")
	}
	reply, _ := proto.Marshal(&status) // Only invalid UTF-8 would fail.
	_ = msg.Respond(reply)             // A dispatcher that gets no answer asks again.
}

// announceFetches returns offer.Fetch, extended to make the fleet a new offer after each success.
// runCtx ends with the engine's run.
func (e *hostedEngine) announceFetches(runCtx context.Context, offer worker.Offer) func(context.Context, string) (worker.Model, error) {
	if offer.Fetch == nil {
		return nil
	}
	fetch := offer.Fetch
	var mu sync.Mutex // guards offer
	return func(ctx context.Context, name string) (worker.Model, error) {
		model, err := fetch(ctx, name)
		if err != nil {
			return worker.Model{}, err
		}
		mu.Lock()
		defer mu.Unlock()
		next := offer
		next.Models = slices.Clone(offer.Models)
		next.Models[slices.IndexFunc(next.Models, func(m worker.Model) bool { return m.Name == name })] = model
		run, err := e.newRun(runCtx, next)
		if err != nil {
			return worker.Model{}, err
		}
		offer = next
		e.setNextRun(run)
		return model, nil
	}
}
