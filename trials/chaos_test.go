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
	*harness
	tarry          string
	long           bool
	cluster        *cluster
	server         *server
	engines        *engineTracker
	workers        []*process // during the run, they belong to one fault injector
	workersStarted atomic.Int32
	native         *nativeWorkers // nil without -native

	submitted       atomic.Int64
	replies, faults counts
}

// TestChaos goes on until it has made its requests and caused every kind of fault.
func TestChaos(t *testing.T) {
	c := newChaos(t)
	c.must(c.server.translateUrgent())
	baseline, err := c.server.metric("go_goroutines")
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

	c.must(c.server.await(checkIdle))
	c.must(c.awaitAllWorkers())
	c.must(c.cluster.await(checkQueuesEmpty))
	var goroutines float64
	c.must(eventually(c.ctx, func() (err error) {
		goroutines, err = c.server.metric("go_goroutines")
		if err == nil && goroutines > baseline {
			err = fmt.Errorf("the server has %v goroutines, and began with %v", goroutines, baseline)
		}
		return err
	}))
	t.Logf("the server's goroutines: %v before, %v after", baseline, goroutines)

	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		early, late := medianOfQuarter(sizes[name], 2), medianOfQuarter(sizes[name], 4)
		t.Logf("resident memory of %s: %.1f MiB in the last quarter / %.1f MiB in the second = %.2f", name, late, early, late/early)
		if c.long && late > maxGrowth*early {
			t.Errorf("%s has grown", name)
		}
	}

	if c.native != nil {
		c.must(c.endNativeWorker(c.native.steady, (*process).stop))
		c.must(c.endNativeWorker(c.native.victim, (*process).stop))
	}
	for _, p := range append(c.workers, c.server.process) {
		c.must(p.stop())
	}
	c.must(c.engines.awaitNone())
}

func newChaos(t *testing.T) *chaos {
	t.Helper()
	c := &chaos{tarry: raceBinary(t), harness: newHarness(t), long: *requests >= longRun}
	c.cluster = c.harness.cluster(brokers)
	c.engines = c.trackEngines()
	c.server = c.serve([]string{c.tarry}, "--nats", c.cluster.urls, fmt.Sprint("--nats-replicas=", brokers),
		fmt.Sprint("--fleet-lease=", lease), fmt.Sprint("--send-timeout=", sendTimeout))
	for range workers {
		w, err := c.addWorker()
		c.must(err)
		c.workers = append(c.workers, w)
	}
	if *withNative {
		c.startNative()
	}
	c.must(c.awaitAllWorkers())
	return c
}

func (c *chaos) awaitAllWorkers() error {
	if c.native != nil {
		return c.server.awaitWorkers(workers + 2)
	}
	return c.server.awaitWorkers(workers)
}

func (c *chaos) addWorker() (*process, error) {
	name := fmt.Sprintf("worker-%04d", c.workersStarted.Add(1))
	e := engine{slots: slots, takes: 10 * time.Millisecond, tracker: c.engines.address, name: name}
	return c.startWorker(c.tarry, c.cluster.urls, e.name, "--engine", e.command(), fmt.Sprint("--batch-timeout=", batchTimeout))
}

// run starts the clients and the fault injectors, and waits for them. It returns the
// resident memory, over time, of the processes that live through it all.
func (c *chaos) run() (mebibytes map[string][]float64) {
	longLived := []*process{c.server.process, c.workers[0]}
	faultInjectors := c.injectors()
	if c.native != nil {
		longLived = append(longLived, c.native.steadyEngine)
		faultInjectors = append(faultInjectors, c.nativeInjector())
	}
	seeds := rand.New(rand.NewPCG(*seed, 0))
	clients, injectors := c.taskGroup(seeds), c.taskGroup(seeds)
	defer clients.stop() // The clients stop last, since some faults are detected only under load.
	defer injectors.stop()

	for i := range streams {
		clients.add(func(active context.Context, random *rand.Rand) (err error) {
			if i%2 == 0 { // Half of the streams last the whole run, to show any leak.
				return c.runClient(active, random, math.MaxInt)
			}
			for err == nil && active.Err() == nil {
				err = c.runClient(active, random, 1+random.IntN(400))
			}
			return err
		})
	}
	var unfinished atomic.Int32
	for _, s := range faultInjectors {
		unfinished.Add(1)
		injectors.add(func(active context.Context, random *rand.Rand) error {
			return c.injectFaults(active, random, s, sync.OnceFunc(func() { unfinished.Add(-1) }))
		})
	}

	mebibytes = make(map[string][]float64)
	for (unfinished.Load() > 0 || c.submitted.Load() < *requests) && sleep(c.ctx, 250*time.Millisecond) {
		for _, p := range longLived {
			used, err := p.usage()
			if err != nil {
				c.fail(err)
			}
			mebibytes[p.name] = append(mebibytes[p.name], used.residentMiB)
		}
	}
	return mebibytes
}

// A taskGroup is goroutines that are stopped together. An error of one fails the trial.
type taskGroup struct {
	add  func(func(active context.Context, random *rand.Rand) error)
	stop func()
}

func (c *chaos) taskGroup(seeds *rand.Rand) taskGroup {
	active, cancel := context.WithCancel(c.ctx)
	var members sync.WaitGroup
	return taskGroup{
		add: func(task func(context.Context, *rand.Rand) error) {
			random := rand.New(rand.NewPCG(seeds.Uint64(), 0))
			members.Go(func() {
				if err := task(active, random); err != nil {
					c.fail(err)
				}
			})
		},
		stop: func() {
			cancel()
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
