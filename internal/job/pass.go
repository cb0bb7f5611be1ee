package job

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/lines"
)

const (
	// A run reads at most aheadBytes of input ahead of its writing, counting each file as
	// at least minFileBytes.
	aheadBytes   = 2 * maxFileBytes
	minFileBytes = 4 << 10
	// maxGroup is how many files share one transaction.
	maxGroup = 64
	// maxReported is how many problems a run describes, and how many warnings.
	maxReported = 100
)

// A pass is one run's work on the files. One goroutine reads and sends, one receives, and
// one writes.
type pass struct {
	spec   *jobspec.Job
	store  store
	fences []string    // folders that are never input
	disk   *sync.Mutex // held, across all the job's runs, while an output file and its record must agree
	log    *zap.Logger

	id          uint64
	full, force bool
	model       string
	update      func(func(*tarryv1.Run)) // changes the run's figures

	detector   lines.Detector
	room       *semaphore.Weighted
	unfinished [][]byte // the uses of outputs that had a problem; the writer's
}

// An output is one output file, on its way.
type output struct {
	key     fileKey
	source  *source
	request client.Request // for each sentence, without its text

	uses         []byte   // its sentences' keys
	translations []string // by sentence
	left         int      // what it waits for; guarded by the translator
	err          error    // why a sentence has no translation; likewise

	record record
}

func (out *output) weight() int64 {
	return min(max(int64(len(out.source.doc.Source())), minFileBytes), aheadBytes)
}

// run brings the output up to date. What is finished when ctx ends is kept.
func (p *pass) run(ctx context.Context, c *client.Client) error {
	recorded, err := p.store.files()
	if err != nil {
		return err
	}
	names, err := p.scan(ctx)
	if err != nil {
		return err
	}
	p.update(func(r *tarryv1.Run) { r.Files = uint32(len(names) * len(p.spec.Targets)) })
	if len(names) == 0 && len(recorded) > len(p.spec.Targets) && !p.force && p.gone(recorded[0].name) {
		return errors.New("all the input's files have gone at once, as if it were not mounted; --force deletes their translations")
	}
	if err := p.deleteOrphans(ctx, recorded, names); err != nil {
		return err
	}
	if err := p.translateAll(ctx, c, names); err != nil {
		return err
	}

	var learned bool
	p.update(func(r *tarryv1.Run) { learned = r.GetSentencesTranslated() > 0 })
	if learned {
		return p.store.sweep(p.unfinished)
	}
	return nil
}

func (p *pass) translateAll(ctx context.Context, c *client.Client, names []string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	g, ctx := errgroup.WithContext(ctx)
	stream, err := c.Stream(ctx)
	if err != nil {
		return err
	}
	if p.detector, err = lines.NewDetector(ctx, c, p.spec.Source); err != nil {
		return err
	}
	p.room = semaphore.NewWeighted(aheadBytes)
	t := newTranslator(p, stream)

	g.Go(func() error { return p.guard(t.receive) })
	g.Go(func() error {
		for _, name := range names {
			if err := p.guard(func() error { return p.visit(ctx, t, name) }); err != nil {
				return err
			}
		}
		return stream.CloseSend()
	})
	var writer sync.WaitGroup
	var writeErr error
	writer.Go(func() { writeErr = p.write(t, stop) })

	err = g.Wait()
	close(t.ready)
	if writer.Wait(); writeErr != nil {
		return writeErr
	}
	return err
}

// visit sends those of a file's outputs that may be out of date on their way.
func (p *pass) visit(ctx context.Context, t *translator, name string) error {
	path := p.inputPath(name)
	info, _ := os.Stat(path) // reading it will tell what is wrong
	var stale []fileKey
	for _, target := range p.spec.Targets {
		key := fileKey{target, name}
		isStale, err := p.stale(key, info)
		if err != nil {
			return err
		}
		if isStale {
			stale = append(stale, key)
		}
	}
	p.done(len(p.spec.Targets) - len(stale))
	if len(stale) == 0 {
		return ctx.Err()
	}

	var source *source
	err := p.guard(func() (err error) {
		source, err = readSource(path, p.spec.Read)
		return err
	})
	if err != nil {
		p.problem(path, err)
		p.done(len(stale))
		return ctx.Err()
	}
	for _, key := range stale {
		out := &output{key: key, source: source}
		out.request = client.Request{Source: p.spec.Source, Target: key.target, Patience: p.spec.Patience, Model: p.model, NoCache: p.full}
		if out.request.Source, err = p.detector.Source(out.request, source.doc); err != nil {
			p.problem(path, err)
			p.done(1)
			continue
		}
		if err := p.room.Acquire(ctx, out.weight()); err != nil {
			return err
		}
		if err := t.send(ctx, out); err != nil {
			return err
		}
	}
	return nil
}

// write publishes what the translator has ready, until that ends. After a failure it stops
// the run, and only takes what is still handed to it.
func (p *pass) write(t *translator, stop context.CancelCauseFunc) (err error) {
	for more := true; more; {
		var group []*output
		group, more = t.nextGroup()
		if err == nil {
			publish := func(memos []memo) error { return p.publish(memos, group) }
			if err = p.guard(func() error { return t.withLearned(publish) }); err != nil {
				stop(err)
			}
		}
		for _, out := range group {
			p.room.Release(out.weight())
		}
		p.done(len(group))
	}
	return err
}

// guard turns a panic into an error, so that a fault in Tarry costs a file or a run, and not the server.
func (p *pass) guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			p.log.Error("panic in a run", zap.Any("panic", cause), zap.Stack("stack"))
			err = errors.New("internal error; the log has the details")
		}
	}()
	return f()
}

func (p *pass) done(files int) { p.update(func(r *tarryv1.Run) { r.FilesDone += uint32(files) }) }

// problem reports a file that the run leaves as it is.
func (p *pass) problem(path string, err error) {
	p.update(func(r *tarryv1.Run) {
		r.ProblemCount++
		r.Problems = report(r.GetProblems(), path, err.Error)
	})
}

func report(list []*tarryv1.FileProblem, path string, message func() string) []*tarryv1.FileProblem {
	if len(list) == maxReported {
		return list
	}
	return append(list, &tarryv1.FileProblem{Path: validText(path), Message: validText(message())})
}

// validText makes a path, or a message that holds one, fit for a protobuf string.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
