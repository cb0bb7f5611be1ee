package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strconv"

	"github.com/tarry/tarry/internal/load"
)

// peerSettings are one way to set mosec up: a worker for each core gathers that many
// requests, and sorts them into batches.
type peerSettings struct{ Gather, Batch int }

func peerCandidates() []peerSettings {
	return []peerSettings{{64, 64}, {128, 32}, {256, 64}, {512, 64}}
}

// runOnPeer starts mosec, and carries out the plan on it.
func (b bench) runOnPeer(ctx context.Context, settings peerSettings, plan load.Plan) (load.Report, error) {
	address, err := freeAddress()
	if err != nil {
		return load.Report{}, err
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 2 * plan.Outstanding}
	target := peerTarget(&http.Client{Transport: transport}, "http://"+address.String()+"/inference")

	cmd := b.pythonCommand(ctx, "bench/peer.py", "--address=127.0.0.1", "--port", strconv.Itoa(address.Port),
		"--timeout=600000", "--capacity=4096", "--log-level=error")
	cmd.Env = append(os.Environ(), "MODEL="+b.model,
		fmt.Sprint("WORKERS=", runtime.GOMAXPROCS(0)), fmt.Sprint("GATHER=", settings.Gather), fmt.Sprint("BATCH=", settings.Batch))
	stop, err := startServer(ctx, cmd, func(ctx context.Context) (err error) {
		for i := 0; i < 20 && err == nil; i++ { // long enough for every worker to load
			_, err = target(ctx, "This warms it up.", 0)
		}
		return err
	})
	if err != nil {
		return load.Report{}, err
	}
	defer stop()
	defer transport.CloseIdleConnections()
	return load.Run(ctx, plan, target, target)
}

func peerTarget(c *http.Client, url string) load.Target {
	return func(ctx context.Context, text string, _ int32) (reply load.Reply, err error) {
		body, _ := json.Marshal(text) // a string always encodes
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
		if err != nil {
			return reply, err
		}
		response, err := c.Do(request)
		if err != nil {
			return reply, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return reply, fmt.Errorf("mosec answered %s", response.Status)
		}
		err = json.NewDecoder(response.Body).Decode(&reply.Text)
		return reply, err
	}
}
