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
	"github.com/tarry/tarry/internal/panics"
)

// maxReported is how many problems a run describes, and how many warnings.
const maxReported = 100

// A syncer does one run's work: it brings a job's output files in line with its input files.
type syncer struct {
	spec     *jobspec.Job
	store    store
	excluded []string    // folders that are never input
	outputMu *sync.Mutex // held, across all the job's runs, while an output file and its record must agree
	log      *zap.Logger

	id          uint64
	full, force bool
	model       string
	update      func(func(*tarryv1.Run)) // changes the run's figures

	router        *router
	memory        *memory
	finished      []*output // not published yet
	finishedBytes int       // their sources' size
	unfinished    [][]byte  // the sentence keys of the outputs that had a problem
	outcome       outcome
	untraced      map[fileKey]error // the edited outputs that must stay as they are, and why
	// hasChangedRecords says that an output has been made again or deleted.
	hasChangedRecords bool
	// oldWarnings are those of the outputs that are up to date. They are reported last, so that they
	// do not crowd out new ones. Only the pipeline's producer adds to them.
	oldWarnings warningReport
}

// run brings the output up to date. What is finished when ctx ends is kept.
func (s *syncer) run(ctx context.Context, c *client.Client) error {
	recorded, err := s.store.files()
	if err != nil {
		return err
	}
	names, err := s.scan(ctx)
	if err != nil {
		return err
	}
	s.update(func(r *tarryv1.Run) { r.Files = uint32(len(names) * len(s.spec.Targets)) })
	if len(names) == 0 && len(recorded) > len(s.spec.Targets) && !s.force && s.inputDeleted(recorded[0].name) {
		return errors.New("all the input's files have gone at once, as if it were not mounted; --force deletes their translations")
	}
	s.router, err = newRouter(ctx, c, s.spec, s.model)
	if err != nil {
		return err
	}
	if err := s.upgradeMemory(ctx); err != nil {
		return err
	}
	if err := s.learnEdits(ctx, recorded); err != nil {
		return err
	}
	if err := s.deleteOrphans(ctx, recorded, names); err != nil {
		return err
	}
	if err := s.translateAll(ctx, c, names); err != nil {
		return err
	}
	if s.outcome.translated > 0 {
		if err := s.store.pruneMemory(s.unfinished); err != nil {
			return err
		}
	}
	if err := s.pruneBaselines(); err != nil {
		return err
	}
	return s.outcome.err(s.spec.Targets)
}

// pruneBaselines deletes the baselines of the outputs that have been replaced or deleted.
func (s *syncer) pruneBaselines() error {
	if !s.hasChangedRecords {
		return nil
	}
	s.outputMu.Lock()
	defer s.outputMu.Unlock()
	return s.store.pruneBlobs()
}

// catchPanic turns a panic into an error, so that a fault in Tarry costs a file or a run, and not the server.
func (s *syncer) catchPanic(f func() error) (err error) {
	defer panics.Recover(s.log, func() { err = panics.ErrInternal })
	return f()
}

func (s *syncer) addFilesDone(files int) {
	s.update(func(r *tarryv1.Run) { r.FilesDone += uint32(files) })
}

// reportProblem reports a file that the run leaves as it is, unless that is only because the run is ending.
func (s *syncer) reportProblem(path string, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	s.update(func(r *tarryv1.Run) {
		r.ProblemCount++
		r.Problems = appendReport(r.GetProblems(), &tarryv1.FileProblem{Path: validText(path), Message: validText(err.Error())})
	})
}

// appendReport appends as many of more as keep the list within maxReported.
func appendReport(list []*tarryv1.FileProblem, more ...*tarryv1.FileProblem) []*tarryv1.FileProblem {
	return append(list, more[:min(len(more), maxReported-len(list))]...)
}

// validText makes a path, or a message that holds one, fit for a protobuf string.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
