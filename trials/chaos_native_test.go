//go:build linux

package trials

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/testmodel"
)

var withNative = flag.Bool("native", false, "add two workers with the native engine to TestChaos; this fetches a Bergamot model")

const (
	// One request in nativeShare goes to the native engine.
	nativeShare  = 20
	nativeTarget = "pt"
	// nativeBatchTimeout is longer than the fake engine's, since a real batch needs a busy machine's CPU.
	nativeBatchTimeout = 10 * time.Second
)

// nativeWorkers run a real model on the native engine.
type nativeWorkers struct {
	model string
	// steady is never disturbed, so its engine must last the whole trial.
	steady, steadyEngine *process
	// victim belongs to one fault injector during the run.
	victim *process

	texts        []string
	translations map[string]string // as the engine gave them one at a time, before any fault
}

func (c *chaos) startNative() {
	c.tb.Helper()
	model, err := testmodel.Bergamot(c.ctx, "en"+nativeTarget)
	c.must(err)
	n := &nativeWorkers{model: model, translations: make(map[string]string)}
	c.native = n
	n.steady, err = c.addNativeWorker(waitTimeout)
	c.must(err)
	n.victim, err = c.addNativeWorker(nativeBatchTimeout)
	c.must(err)
	engine, err := c.engineOf(n.steady)
	c.must(err)
	n.steadyEngine = &process{name: "the native engine", os: engine}
	c.must(errors.Join(c.awaitListed(n.steady, true), c.awaitListed(n.victim, true)))

	for _, subject := range []string{"The house", "Our old garden", "Her brother's car", "The hotel near the station", "This city"} {
		for _, rest := range []string{"is small.", "was sold last year.", "looks better in the morning, when the sun is low."} {
			n.texts = append(n.texts, subject+" "+rest)
		}
	}
	ctx, cancel := context.WithTimeout(c.ctx, waitTimeout)
	defer cancel()
	for _, text := range n.texts {
		reply, err := c.server.Translate(ctx, client.Request{Text: text, Source: "en", Target: nativeTarget, NoCache: true})
		c.must(err)
		n.translations[text] = reply.Text
	}
	if got := n.translations["The house is small."]; got != "A casa é pequena." {
		c.tb.Fatalf("the native engine's first translation is %q", got)
	}
}

func (c *chaos) addNativeWorker(batchTimeout time.Duration) (*process, error) {
	name := fmt.Sprintf("native-%04d", c.workersStarted.Add(1))
	return c.startWorker(c.tarry, c.cluster.urls, name,
		"--model", c.native.model, "--backend=native", "--offline", "--slots=1", fmt.Sprint("--batch-timeout=", batchTimeout))
}

func (c *chaos) nativeInjector() faultInjector {
	return faultInjector{4 * time.Second, []fault{
		{"native engine killed", c.signalNativeEngine(syscall.SIGKILL)},
		{"native engine frozen", c.signalNativeEngine(syscall.SIGSTOP)},
		{"native worker killed", c.replaceNativeWorker((*process).kill)},
		{"native worker stopped", c.replaceNativeWorker((*process).stop)},
		{"native worker frozen and thawed", func(*rand.Rand) error { return c.pauseUntilLost(c.native.victim) }},
	}}
}

// signalNativeEngine signals the victim's engine and waits for it to end. Its worker must replace it.
func (c *chaos) signalNativeEngine(s syscall.Signal) func(*rand.Rand) error {
	return func(*rand.Rand) error {
		engine, err := c.engineOf(c.native.victim)
		if err != nil {
			return err
		}
		return errors.Join(signal(engine, s), c.awaitExit(engine))
	}
}

func (c *chaos) replaceNativeWorker(end func(*process) error) func(*rand.Rand) error {
	return func(*rand.Rand) (err error) {
		if err := c.endNativeWorker(c.native.victim, end); err != nil {
			return err
		}
		c.native.victim, err = c.addNativeWorker(nativeBatchTimeout)
		return err
	}
}

// endNativeWorker ends a worker, and checks that its engine ends too.
func (c *chaos) endNativeWorker(w *process, end func(*process) error) error {
	engine, err := c.engineOf(w)
	if err != nil {
		return err
	}
	return errors.Join(end(w), c.awaitExit(engine))
}

// engineOf waits until a worker has a live engine, and returns that child.
func (c *chaos) engineOf(w *process) (engine *os.Process, err error) {
	err = eventually(c.ctx, func() error {
		if err := c.awaitListed(w, true); err != nil {
			return err
		}
		all, err := procfs.AllProcs()
		for _, p := range all {
			stat, err := p.Stat()
			if err == nil && stat.PPID == w.os.Pid && stat.State != zombie {
				engine, err = os.FindProcess(p.PID)
				return err
			}
		}
		return errors.Join(fmt.Errorf("%s has no engine", w.name), err)
	})
	return engine, err
}

// zombie is the state of a process that has exited, until its parent waits for it.
const zombie = "Z"

func (c *chaos) awaitExit(engine *os.Process) error {
	return eventually(c.ctx, func() error {
		p, err := procfs.NewProc(engine.Pid)
		if err != nil {
			return nil //nolint:nilerr // The process is gone.
		}
		stat, err := p.Stat()
		if err == nil && stat.State != zombie {
			return errors.New("a native engine is still running")
		}
		return err
	})
}
