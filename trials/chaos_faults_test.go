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
	"syscall"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A fault does some harm, and returns once that has been made good.
type fault struct {
	name  string
	cause func(*rand.Rand) error
}

// A saboteur causes its faults in random order, one at a time. Several work at once.
type saboteur struct {
	rest   time.Duration // between two faults, at most
	faults []fault
}

func (c *chaos) saboteurs() []saboteur {
	return []saboteur{
		{4 * time.Second, []fault{
			{"engine killed", c.signalEngine(syscall.SIGKILL)},
			{"engine frozen", c.signalEngine(syscall.SIGSTOP)},
			{"engine frozen and thawed", c.pauseEngine},
			{"worker killed", c.replaceWorker((*process).kill)},
			{"worker stopped", c.replaceWorker((*process).stop)},
			{"worker frozen and killed", c.replaceWorker(func(w *process) error { return errors.Join(c.freezeOut(w), w.kill()) })},
			{"worker frozen and thawed", c.pauseWorker},
		}},
		{40 * time.Second, []fault{
			{"leading broker killed", c.killBroker(0)},
			{"following broker killed", c.killBroker(1)},
		}},
		{4 * time.Second, []fault{
			{"client stalled", c.stall},
			{"client stalled until thrown out", c.stallForEver},
			{"client vanished", c.vanish},
		}},
		{30 * time.Second, []fault{{"poisonous sentence", c.poison}}},
	}
}

// sabotage calls done once it has caused each fault, and goes on until going ends.
func (c *chaos) sabotage(going context.Context, random *rand.Rand, s saboteur, done func()) error {
	for rest := s.rest / 10; ; rest = s.rest { // a short run is only the first round
		for _, i := range random.Perm(len(s.faults)) {
			if !pause(going, upTo(random, rest)) {
				return nil
			}
			f := s.faults[i]
			if err := f.cause(random); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			c.faults.add(f.name)
		}
		done()
	}
}

func (c *chaos) anyEngine(random *rand.Rand) (*os.Process, error) {
	return c.census.find(c.workers[random.IntN(len(c.workers))].name)
}

// signal takes it well if poison got to the engine first.
func signal(engine *os.Process, s syscall.Signal) error {
	if err := engine.Signal(s); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

// signalEngine leaves it to the worker to replace the engine.
func (c *chaos) signalEngine(s syscall.Signal) func(*rand.Rand) error {
	return func(random *rand.Rand) error {
		engine, err := c.anyEngine(random)
		if err != nil {
			return err
		}
		if err := signal(engine, s); err != nil {
			return err
		}
		return c.census.awaitEnd(engine)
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

// replaceWorker spares the first worker, whose memory is watched.
func (c *chaos) replaceWorker(end func(*process) error) func(*rand.Rand) error {
	return func(random *rand.Rand) (err error) {
		i := 1 + random.IntN(len(c.workers)-1)
		if err := end(c.workers[i]); err != nil {
			return err
		}
		c.workers[i], err = c.hire()
		return err
	}
}

// pauseWorker thaws a worker that has been given up, and still holds its old batches.
func (c *chaos) pauseWorker(random *rand.Rand) error {
	w := c.workers[random.IntN(len(c.workers))]
	if err := errors.Join(c.freezeOut(w), w.thaw()); err != nil {
		return err
	}
	return c.awaitListed(w, true)
}

// freezeOut freezes a worker until the server has given it up.
func (c *chaos) freezeOut(w *process) error {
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
		listed := slices.ContainsFunc(s.GetWorkers(), func(e *tarryv1.Worker) bool { return e.GetLive() && strings.Contains(e.GetName(), w.name) })
		if listed != want {
			return fmt.Errorf("%s should be live: %t, but the workers are %v", w.name, want, s.GetWorkers())
		}
		return nil
	})
}

// killBroker kills the one that is so many places after the work queue's leader. It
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
		if err := errors.Join(c.server.askUrgently(), c.awaitProgress()); err != nil {
			return err
		}
		return c.cluster.revive(victim)
	}
}

// awaitProgress waits for more sentences to be translated than the slots can hold now.
func (c *chaos) awaitProgress() error {
	before, err := c.server.status()
	if err != nil {
		return err
	}
	return c.server.await(func(now *tarryv1.GetStatusResponse) error {
		if n := now.GetTranslatedOther().GetSentences() - before.GetTranslatedOther().GetSentences(); n <= 2*workers*slots*batchSentences {
			return fmt.Errorf("only %d sentences were translated: %v", n, now)
		}
		return nil
	})
}

// clog opens a stream, and asks for more than gRPC's buffers hold. Text without letters
// needs no engine, so the server is soon blocked.
func (c *chaos) clog(random *rand.Rand) (*call, error) {
	k, err := c.open(c.ctx)
	for i := 0; i < 32 && err == nil; i++ {
		s := c.unique()
		s.Text = strings.Repeat(s.GetId()+" ", 16<<10/len(s.GetId()))
		k.ledger.enter(s, false)
		err = errors.Join(k.Send(submit(s)), k.improvise(random))
	}
	return k, err
}

// stall reads late, but all of it.
func (c *chaos) stall(random *rand.Rand) error {
	k, err := c.clog(random)
	if err != nil {
		return err
	}
	defer k.conn.Close()
	time.Sleep(upTo(random, sendTimeout/5))
	return thrownOutOr(k.finish()) // on a slow machine, it may have been too late
}

// stallForEver learns from the server's metrics that it has been thrown out, since the
// stream's status waits behind the replies.
func (c *chaos) stallForEver(random *rand.Rand) error {
	before, err := c.server.thrownOut()
	if err != nil {
		return err
	}
	k, err := c.clog(random)
	if err != nil {
		return err
	}
	defer k.conn.Close()
	err = eventually(c.ctx, func() error {
		if n, err := c.server.thrownOut(); err != nil || n > before {
			return err
		}
		return errors.New("the server bears with a client that does not read")
	})
	if err != nil {
		return err
	}
	return thrownOutOr(k.finish())
}

func thrownOutOr(err error) error {
	if status.Code(err) == codes.DeadlineExceeded {
		return nil
	}
	return err
}

// vanish drops the connection under a stream that has requests in the queue and in engines.
func (c *chaos) vanish(random *rand.Rand) error {
	k, err := c.open(c.ctx)
	if err != nil {
		return err
	}
	defer k.conn.Close()
	for range 64 {
		if err := k.improvise(random); err != nil {
			return err
		}
	}
	socket := k.socket.Load()
	if c.long && random.IntN(2) == 0 {
		// A copy that nobody reads keeps the socket open, as if the cable were pulled. Only
		// the server's pings find that out, and they take longer than a short run.
		mute, err := socket.File()
		if err != nil {
			return err
		}
		c.tb.Cleanup(func() { mute.Close() })
		c.faults.add("client vanished in silence")
	}
	return socket.Close()
}

func (c *chaos) poison(*rand.Rand) error {
	k, err := c.open(c.ctx)
	if err != nil {
		return err
	}
	defer k.conn.Close()
	s := c.unique()
	s.Text += " It tastes of " + poison + "."
	k.ledger.enter(s, false)
	if err := k.Send(submit(s)); err != nil {
		return err
	}
	return k.finish()
}
