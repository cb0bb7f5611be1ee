//go:build linux

package trials

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/load"
)

var (
	requests = flag.Int64("requests", 10_000, "how many requests TestChaos makes, at least")
	seed     = flag.Uint64("seed", 1, "what TestChaos draws its requests and faults from")
)

const (
	streams = 100
	workers = 4
	slots   = 2 // of each worker
	brokers = 3

	lease        = 2 * time.Second
	batchTimeout = 2 * time.Second
	sendTimeout  = 5 * time.Second

	// longRun is how many requests it takes to tell a leak from warming up.
	longRun = 500_000
	// maxGrowth bounds resident memory in a run's last quarter over that in its second.
	maxGrowth = 1.1
)

// chaos is a fleet under load, and what has been done to it.
type chaos struct {
	*lab
	tarry   string
	long    bool
	cluster *cluster
	server  *server
	census  *census
	workers []*process // during the run, they belong to one saboteur
	hired   int

	submitted       atomic.Int64
	replies, faults counts
}

// TestChaos goes on until it has made its requests and caused every kind of fault.
func TestChaos(t *testing.T) {
	c := newChaos(t)
	c.must(c.server.askUrgently())
	level, err := c.server.metric("go_goroutines")
	c.must(err)

	start := time.Now()
	sizes := c.run()
	t.Logf("seed %d: %d requests on %d streams in %v", *seed, c.submitted.Load(), streams, time.Since(start).Round(time.Second))
	t.Log("replies:", &c.replies)
	t.Log("faults:", &c.faults)
	c.must(context.Cause(c.ctx))
	for _, outcome := range []string{"translated", "CANCELLED", "TIMED_OUT", "ENGINE_FAILED"} {
		if c.replies.of[outcome] == 0 {
			t.Errorf("no reply was %s", outcome)
		}
	}

	c.must(c.server.await(idle))
	c.must(c.server.awaitWorkers(workers))
	c.must(c.cluster.await(empty))
	var goroutines float64
	c.must(eventually(c.ctx, func() (err error) {
		if goroutines, err = c.server.metric("go_goroutines"); err == nil && goroutines > level {
			err = fmt.Errorf("the server has %v goroutines, and began with %v", goroutines, level)
		}
		return err
	}))
	t.Logf("the server's goroutines: %v before, %v after", level, goroutines)

	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		early, late := medianOfQuarter(sizes[name], 2), medianOfQuarter(sizes[name], 4)
		t.Logf("resident memory of %s: %.1f MiB in the last quarter / %.1f MiB in the second = %.2f", name, late, early, late/early)
		if c.long && late > maxGrowth*early {
			t.Errorf("%s has grown", name)
		}
	}

	for _, p := range append(c.workers, c.server.process) {
		c.must(p.stop())
	}
	c.must(c.census.awaitNone())
}

func newChaos(t *testing.T) *chaos {
	t.Helper()
	c := &chaos{tarry: watched(t), lab: newLab(t), long: *requests >= longRun}
	c.cluster, c.census = c.lab.cluster(brokers), c.lab.census()
	c.server = c.serve([]string{c.tarry}, "--nats", c.cluster.urls, fmt.Sprint("--nats-replicas=", brokers),
		fmt.Sprint("--fleet-lease=", lease), fmt.Sprint("--send-timeout=", sendTimeout))
	for range workers {
		w, err := c.hire()
		c.must(err)
		c.workers = append(c.workers, w)
	}
	c.must(c.server.awaitWorkers(workers))
	return c
}

func (c *chaos) hire() (*process, error) {
	c.hired++
	e := engine{slots: slots, takes: 10 * time.Millisecond, census: c.census.address, name: fmt.Sprintf("worker-%04d", c.hired)}
	return c.work(c.tarry, c.cluster.urls, e.name, "--engine", e.command(), fmt.Sprint("--batch-timeout=", batchTimeout))
}

// run sets the clients and the saboteurs to work, and waits for them. It returns the
// resident memory, over time, of the processes that live through it all.
func (c *chaos) run() (mebibytes map[string][]float64) {
	veterans := []*process{c.server.process, c.workers[0]}
	seeds := rand.New(rand.NewPCG(*seed, 0))
	clients, saboteurs := c.crew(seeds), c.crew(seeds)
	defer clients.dismiss() // last, since some faults are only found out under load
	defer saboteurs.dismiss()

	for i := range streams {
		clients.add(func(going context.Context, random *rand.Rand) (err error) {
			if i%2 == 0 { // a stream that lasts shows what it leaks
				return c.converse(going, random, math.MaxInt)
			}
			for err == nil && going.Err() == nil {
				err = c.converse(going, random, 1+random.IntN(400))
			}
			return err
		})
	}
	var unfinished atomic.Int32
	for _, s := range c.saboteurs() {
		unfinished.Add(1)
		saboteurs.add(func(going context.Context, random *rand.Rand) error {
			return c.sabotage(going, random, s, sync.OnceFunc(func() { unfinished.Add(-1) }))
		})
	}

	mebibytes = make(map[string][]float64)
	for (unfinished.Load() > 0 || c.submitted.Load() < *requests) && pause(c.ctx, 250*time.Millisecond) {
		for _, p := range veterans {
			used, err := p.usage()
			if err != nil {
				c.fail(err)
			}
			mebibytes[p.name] = append(mebibytes[p.name], used.residentMiB)
		}
	}
	return mebibytes
}

// A crew is goroutines that are told together to wind up. An error of one fails the trial.
type crew struct {
	add     func(func(going context.Context, random *rand.Rand) error)
	dismiss func()
}

func (c *chaos) crew(seeds *rand.Rand) crew {
	going, windUp := context.WithCancel(c.ctx)
	var members sync.WaitGroup
	return crew{
		add: func(work func(context.Context, *rand.Rand) error) {
			random := rand.New(rand.NewPCG(seeds.Uint64(), 0))
			members.Go(func() {
				if err := work(going, random); err != nil {
					c.fail(err)
				}
			})
		},
		dismiss: func() {
			windUp()
			members.Wait()
		},
	}
}

func medianOfQuarter(values []float64, quarter int) float64 {
	n := len(values)
	return load.Percentile(slices.Sorted(slices.Values(values[n*(quarter-1)/4:n*quarter/4])), 50)
}

// counts is a tally by name.
type counts struct {
	mu sync.Mutex
	of map[string]int
}

func (c *counts) add(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.of == nil {
		c.of = make(map[string]int)
	}
	c.of[name]++
}

func (c *counts) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(c.of)) {
		parts = append(parts, fmt.Sprint(c.of[name], " ", name))
	}
	return strings.Join(parts, ", ")
}
