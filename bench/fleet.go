package main

import (
	"context"
	"fmt"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

const fleetWorkers = 2

// compareFleet compares workers of one core each with as many cores of one server.
func (b bench) compareFleet(ctx context.Context) error {
	t, err := b.tinyTask(ctx, "en", "pt")
	if err != nil {
		return err
	}
	local, err := b.startTarry(ctx, t, fmt.Sprint("--slots=", fleetWorkers))
	if err != nil {
		return err
	}
	defer local.stop()

	broker, err := freeAddress()
	if err != nil {
		return err
	}
	fleet, err := startService(ctx, t.request, b.serveCommand("--nats-listen", broker.String())...)
	if err != nil {
		return err
	}
	defer fleet.stop()
	command := []string{b.tarry, "worker", "--nats=nats://" + broker.String(), "--model", t.model, "--slots=1", "--backend=native"}
	for i := range fleetWorkers {
		joined := func(status *tarryv1.GetStatusResponse) bool { return liveWorkers(status) > i }
		if _, err := fleet.launch(ctx, command, joined); err != nil {
			return err
		}
	}
	if err := fleet.warmUp(ctx, t); err != nil {
		return err
	}

	var localPasses, fleetPasses []pass
	err = alternate(b.rounds,
		record(&localPasses, func(int) (pass, error) { return local.bulk(ctx, t.corpus) }),
		record(&fleetPasses, func(int) (pass, error) { return fleet.bulk(ctx, t.corpus) }),
	)
	if err != nil {
		return err
	}
	measure := fmt.Sprintf("%s: sentences/s of %d fleet workers of one core / %[2]d local cores", t.name, fleetWorkers)
	fmt.Println(rateRow(measure, fleetPasses, localPasses, atLeast(0.9)))
	return nil
}

func liveWorkers(status *tarryv1.GetStatusResponse) (n int) {
	for _, w := range status.GetWorkers() {
		if w.GetLive() {
			n++
		}
	}
	return n
}
