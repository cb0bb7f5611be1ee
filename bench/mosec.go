package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/tarry/tarry/internal/load"
)

const (
	// mosecGather is how many requests a worker of mosec takes at once, and sorts into batches.
	mosecGather = 256
	// mosecDuration is how long a round sends. It then waits for the replies.
	mosecDuration = 4500 * time.Millisecond
)

// compareMosec puts the same traffic on Tarry, and on Bergamot's engine behind mosec.
func (b bench) compareMosec(ctx context.Context) error {
	t, err := b.tinyTask(ctx, "en", "pt")
	if err != nil {
		return err
	}
	s, err := b.startTarry(ctx, t)
	if err != nil {
		return err
	}
	defer s.stop()
	mosec, stop, err := b.startMosec(ctx, t)
	if err != nil {
		return err
	}
	defer stop()

	plan := bulkPlan(t.corpus.sentences(), urgentClass())
	plan.Duration = mosecDuration
	var ours, theirs []load.Report
	err = alternate(b.rounds,
		record(&ours, func(int) (load.Report, error) { return s.runLoad(ctx, plan) }),
		record(&theirs, func(int) (load.Report, error) { return load.Run(ctx, plan, mosec, mosec) }),
	)
	if err != nil {
		return err
	}
	fmt.Println(roundsRow(t.name+": bulk sentences/s beside urgent work / Bergamot behind mosec",
		collect(ours, bulkRate), collect(theirs, bulkRate), atLeast(1)))
	fmt.Println(roundsRow(t.name+": urgent ms meanwhile / Bergamot behind mosec",
		collect(ours, urgentMedian), collect(theirs, urgentMedian), atMost(0.03)))
	if b.chart == "" {
		return nil
	}
	idle, err := s.latencies(ctx, t.shortSentences(0), urgentPatience)
	if err != nil {
		return err
	}
	return b.draw(ctx, ours, theirs, median(idle))
}

func bulkRate(r load.Report) float64     { return r.Bulk.PerSecond }
func urgentMedian(r load.Report) float64 { return r.Classes[0].Latency.P50 }

// startMosec starts a worker for each core, and warms them up. The caller must call stop.
func (b bench) startMosec(ctx context.Context, t task) (mosec load.Target, stop func(), err error) {
	address, err := freeAddress()
	if err != nil {
		return nil, nil, err
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 2 * outstanding}
	mosec = mosecTarget(&http.Client{Transport: transport}, "http://"+address.String()+"/inference")

	engine := maps.Clone(t.peer.bulk[0])
	engine["workers"] = 1
	cmd := b.pythonCommand(ctx, "bench/mosec_server.py", "--address=127.0.0.1", "--port", strconv.Itoa(address.Port),
		"--timeout=600000", "--capacity=4096", "--log-level=error")
	cmd.Env = append(os.Environ(), "MODEL="+t.model, "SETTINGS="+engine.String(),
		fmt.Sprint("WORKERS=", cores()), fmt.Sprint("GATHER=", mosecGather))
	stopServer, err := startServer(ctx, cmd, func(ctx context.Context) error {
		_, err := load.Run(ctx, bulkPlan(sample(t.corpus, warmUpLines).sentences()), mosec, mosec)
		return err
	})
	return mosec, func() {
		transport.CloseIdleConnections()
		stopServer()
	}, err
}

func mosecTarget(c *http.Client, url string) load.Target {
	return func(ctx context.Context, text string, _ int32) (reply load.Reply, err error) {
		body, _ := json.Marshal(text) // A string always encodes.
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
