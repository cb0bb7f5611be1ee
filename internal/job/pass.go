package job

import (
	"context"
	"errors"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/jobspec"
)

// maxReported is how many problems a run describes, and how many warnings.
const maxReported = 100

// A pass is one run's work on the files.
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

	unfinished [][]byte // the uses of outputs that had a problem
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
		r.Problems = report(r.GetProblems(), path, err.Error())
	})
}

func report(list []*tarryv1.FileProblem, path, message string) []*tarryv1.FileProblem {
	if len(list) == maxReported {
		return list
	}
	return append(list, &tarryv1.FileProblem{Path: validText(path), Message: validText(message)})
}

// validText makes a path, or a message that holds one, fit for a protobuf string.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
