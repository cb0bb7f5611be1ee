//go:build linux

package trials

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A fault breaks something, and returns once the fleet has recovered.
type fault struct {
	name  string
	cause func(*rand.Rand) error
}

// A faultInjector causes its faults in random order, one at a time. Several work at once.
type faultInjector struct {
	rest   time.Duration // the longest pause between two faults
	faults []fault
}

func (c *chaos) injectors() []faultInjector {
	return []faultInjector{
		{4 * time.Second, []fault{
			{"engine killed", c.signalEngine(syscall.SIGKILL)},
			{"engine frozen", c.signalEngine(syscall.SIGSTOP)},
			{"engine frozen and thawed", c.pauseEngine},
			{"worker killed", c.replaceWorker((*process).kill)},
			{"worker stopped", c.replaceWorker((*process).stop)},
			{"worker frozen and killed", c.replaceWorker(c.freezeAndKill)},
			{"worker frozen and thawed", c.pauseWorker},
		}},
		{40 * time.Second, []fault{
			{"leading broker killed", c.killBroker(0)},
			{"following broker killed", c.killBroker(1)},
		}},
		{4 * time.Second, []fault{
			{"client stalled", c.stall},
			{"client stalled until timed out", c.stallUntilTimeout},
			{"client vanished", c.dropConnection},
		}},
		{30 * time.Second, []fault{{"poisoned sentence", c.poison}}},
	}
}

// injectFaults calls done once it has caused each fault, and goes on until active ends.
func (c *chaos) injectFaults(active context.Context, random *rand.Rand, s faultInjector, done func()) error {
	rest := s.rest / 10 // The first round is quick, because a short run has no other.
	for {
		for _, i := range random.Perm(len(s.faults)) {
			if !sleep(active, upTo(random, rest)) {
				return nil
			}
			f := s.faults[i]
			if err := f.cause(random); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			c.faults.add(f.name)
		}
		done()
		rest = s.rest
	}
}

func (c *chaos) anyEngine(random *rand.Rand) (*os.Process, error) {
	return c.engines.find(c.workers[random.IntN(len(c.workers))].name)
}

// signal ignores an engine that has already exited, as it does on a poisoned sentence.
func signal(engine *os.Process, s syscall.Signal) error {
	if err := engine.Signal(s); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

// signalEngine signals an engine and waits for it to end. Its worker must replace it.
func (c *chaos) signalEngine(s syscall.Signal) func(*rand.Rand) error {
	return func(random *rand.Rand) error {
		engine, err := c.anyEngine(random)
		if err != nil {
			return err
		}
		if err := signal(engine, s); err != nil {
			return err
		}
		return c.engines.awaitEnd(engine)
	}
}

func (c *chaos) pauseEngine(random *rand.Rand) error {
	engine, err := c.anyEngine(random)
	if err != nil {
		return err
	}
	if err := signal(engine, syscall.SIGSTOP); err != nil {
		return err
	}
	time.Sleep(upTo(random, batchTimeout))
	return signal(engine, syscall.SIGCONT)
}

// replaceWorker ends a worker and starts another. It spares the first, whose memory is measured.
func (c *chaos) replaceWorker(end func(*process) error) func(*rand.Rand) error {
	return func(random *rand.Rand) (err error) {
		i := 1 + random.IntN(len(c.workers)-1)
		if err := end(c.workers[i]); err != nil {
			return err
		}
		c.workers[i], err = c.addWorker()
		return err
	}
}

// pauseWorker freezes a worker until it counts as lost, and then thaws it with its old batches.
func (c *chaos) pauseWorker(random *rand.Rand) error {
	return c.pauseUntilLost(c.workers[random.IntN(len(c.workers))])
}

func (c *chaos) pauseUntilLost(w *process) error {
	if err := errors.Join(c.freezeUntilLost(w), w.thaw()); err != nil {
		return err
	}
	return c.awaitListed(w, true)
}

func (c *chaos) freezeAndKill(w *process) error { return errors.Join(c.freezeUntilLost(w), w.kill()) }

// freezeUntilLost freezes a worker until the server has given it up.
func (c *chaos) freezeUntilLost(w *process) error {
	if err := c.awaitListed(w, true); err != nil {
		return err
	}
	if err := w.freeze(); err != nil {
		return err
	}
	return c.awaitListed(w, false)
}

func (c *chaos) awaitListed(w *process, want bool) error {
	return c.server.await(func(s *tarryv1.GetStatusResponse) error {
		listed := slices.ContainsFunc(s.GetWorkers(), func(e *tarryv1.Worker) bool {
			return e.GetLive() && strings.Contains(e.GetName(), w.name)
		})
		if listed != want {
			return fmt.Errorf("%s should be live: %t, but the workers are %v", w.name, want, s.GetWorkers())
		}
		return nil
	})
}

// killBroker kills the broker that is the given number of places after the work queue's leader. It
// stays dead until the other two have been seen to carry work.
func (c *chaos) killBroker(after int) func(*rand.Rand) error {
	return func(*rand.Rand) error {
		leader, err := c.cluster.leader(brokers)
		if err != nil {
			return err
		}
		victim := c.cluster.brokers[(leader+after)%brokers]
		if err := victim.kill(); err != nil {
			return err
		}
		if err := errors.Join(c.server.translateUrgent(), c.awaitProgress()); err != nil {
			return err
		}
		return c.cluster.restart(victim)
	}
}

// awaitProgress waits for more sentences to be translated than the slots can hold now.
func (c *chaos) awaitProgress() error {
	before, err := c.server.status()
	if err != nil {
		return err
	}
	return c.server.await(func(now *tarryv1.GetStatusResponse) error {
		n := now.GetTranslatedOther().GetSentences() - before.GetTranslatedOther().GetSentences()
		if n <= 2*workers*slots*batchSentences {
			return fmt.Errorf("only %d sentences were translated: %v", n, now)
		}
		return nil
	})
}

// readLate opens a stream, asks for more than gRPC's buffers hold, and reads the replies only once
// wait has returned. Text without letters needs no engine, so the server is soon blocked.
func (c *chaos) readLate(random *rand.Rand, wait func() error) error {
	stream, err := c.open(c.ctx)
	if err != nil {
		return err
	}
	var sender sync.WaitGroup
	defer sender.Wait()
	defer stream.conn.Close()
	// Sending has a goroutine, because a Send blocks for ever if the server times the stream out and nobody reads.
	sender.Go(func() {
		for range 32 {
			s := c.uniqueSubmit()
			s.Text = strings.Repeat(s.GetId()+" ", 16<<10/len(s.GetId()))
			stream.pending.add(s, false)
			if stream.Send(submit(s)) != nil || stream.submitRandom(random) != nil {
				return // The stream has ended, and receive returns the reason.
			}
		}
		_ = stream.CloseSend() // It never fails.
	})
	if err := wait(); err != nil {
		return err
	}
	err = stream.receive(func() {})
	if status.Code(err) == codes.DeadlineExceeded { // On a slow machine, even a short wait may outlast the timeout.
		return nil
	}
	return err
}

// stall is a client that reads all its replies, but late.
func (c *chaos) stall(random *rand.Rand) error {
	pause := upTo(random, sendTimeout/5)
	return c.readLate(random, func() error {
		sleep(c.ctx, pause)
		return nil
	})
}

// stallUntilTimeout is a client that does not read. It learns of the timeout from the metrics, since the
// stream's status waits behind the replies.
func (c *chaos) stallUntilTimeout(random *rand.Rand) error {
	before, err := c.server.sendTimeouts()
	if err != nil {
		return err
	}
	return c.readLate(random, func() error {
		return eventually(c.ctx, func() error {
			if n, err := c.server.sendTimeouts(); err != nil || n > before {
				return err
			}
			return errors.New("the server has not ended a stream that is not read")
		})
	})
}

// dropConnection drops the connection under a stream that has requests in the queue and in engines.
func (c *chaos) dropConnection(random *rand.Rand) error {
	stream, err := c.open(c.ctx)
	if err != nil {
		return err
	}
	defer stream.conn.Close()
	for range 64 {
		if err := stream.submitRandom(random); err != nil {
			return err
		}
	}
	socket := stream.socket.Load()
	if c.long && random.IntN(2) == 0 {
		// A copy that nobody reads keeps the socket open, as if the cable were pulled. Only
		// the server's pings find that out, and they take longer than a short run.
		unread, err := socket.File()
		if err != nil {
			return err
		}
		c.tb.Cleanup(func() { unread.Close() })
		c.faults.add("client vanished in silence")
	}
	return socket.Close()
}

func (c *chaos) poison(*rand.Rand) error {
	stream, err := c.open(c.ctx)
	if err != nil {
		return err
	}
	defer stream.conn.Close()
	s := c.uniqueSubmit()
	s.Text += " It tastes of " + poison + "."
	stream.pending.add(s, false)
	if err := stream.Send(submit(s)); err != nil {
		return err
	}
	return stream.finish()
}
