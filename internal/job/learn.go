package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/textfile"
)

var errResaved = errors.New("the job has learned its corrected sentences, but its layout, styles or pictures may have changed too, " +
	"so it is left as it is; if only text was edited, delete it, and the next run writes it with the corrections")

// learnEdits turns the edits of output files into corrections, if the job asks for that. It
// comes before any output is written, so that one run brings a correction to every file.
func (s *syncer) learnEdits(ctx context.Context, recorded []fileKey) error {
	if s.spec.Edits != jobspec.Learn {
		return nil
	}
	s.outputMu.Lock()
	defer s.outputMu.Unlock()
	s.untraced = make(map[fileKey]error)
	uses := new(useIndex)
	for _, key := range recorded {
		if !slices.Contains(s.spec.Targets, key.target) {
			continue
		}
		if err := cmp.Or(s.learn(ctx, key, uses), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// learn stores the edits of one output, all or none. If the file must stay as it is, s.untraced gets the reason.
// outputMu is held.
func (s *syncer) learn(ctx context.Context, key fileKey, uses *useIndex) error {
	r, err := s.store.record(key)
	input, _ := os.Stat(s.inputPath(key.name))
	if err != nil || r.Run == 0 || r.Origin.Copied || s.isUpToDate(key, r, input) {
		return err
	}
	current, err := readFingerprint(s.outputPath(key))
	if err != nil || r.owns(current) || s.leadsToInput(key) {
		return nil //nolint:nilerr // mayReplace reports any problem.
	}

	var found *tracedEdit
	err = s.catchPanic(func() (err error) {
		found, err = s.trace(ctx, key, r)
		return err
	})
	if err != nil {
		s.untraced[key] = withAdvice(err)
		return s.store.db.err()
	}
	if found.hasOtherChanges {
		s.untraced[key] = errResaved
	}
	return s.adopt(key, r, found, uses)
}

// withAdvice says what follows from an edit that cannot be traced.
func withAdvice(err error) error {
	if errors.Is(err, errNoBaseline) {
		return err
	}
	return fmt.Errorf("%w; the job cannot learn that edit, so it leaves this file as it is and learns nothing from it; "+
		"undo that edit, or run with --force to discard all the file's new edits", err)
}

// A tracedEdit is how an output file differs from a baseline.
type tracedEdit struct {
	baseline *baseline
	earlier  fileEdits
	file     fingerprint
	document.Edits
	// hasOtherChanges says that an archive also differs in more than its text, which cannot be kept.
	hasOtherChanges bool
}

// trace compares an edited output with what the job wrote. If a run was killed as it replaced
// the file, that may be either of two versions. The one that needs fewer corrections counts.
func (s *syncer) trace(ctx context.Context, key fileKey, r outputRecord) (best *tracedEdit, err error) {
	for _, ref := range r.baselines() {
		found, traceErr := s.traceFrom(ctx, key, r, ref)
		err = cmp.Or(err, traceErr)
		if traceErr == nil && (best == nil || len(found.Corrections) < len(best.Corrections)) {
			best = found
		}
	}
	if best != nil {
		return best, nil
	}
	return nil, err
}

func (s *syncer) traceFrom(ctx context.Context, key fileKey, r outputRecord, ref baselineRef) (*tracedEdit, error) {
	found := new(tracedEdit)
	var err error
	if ref == (baselineRef{}) {
		found.baseline, err = s.rebuildBaseline(ctx, key, r)
	} else {
		found.baseline, err = s.store.readBaseline(ref)
	}
	if err != nil {
		return nil, err
	}

	b, path := found.baseline, s.outputPath(key)
	var edited textfile.Content
	found.file, err = readHashing(ctx, path, func(r io.Reader) (err error) {
		edited, err = decode(r, path, textfile.Options{Format: b.Options.Format}, "save it as UTF-8")
		return err
	})
	if err != nil {
		return nil, err
	}
	found.hasOtherChanges = edited.AssetsDigest() != b.Assets
	found.earlier, err = s.store.edits(key)
	if err != nil {
		return nil, err
	}
	found.Edits, err = b.doc.Trace(b.Options.forDocument(), b.Translations, found.earlier.Marks, edited.Text)
	return found, err
}

// adopt stores an output's corrections, and makes the edited file the job's own unless it has other
// changes. outputMu is held.
func (s *syncer) adopt(key fileKey, r outputRecord, found *tracedEdit, uses *useIndex) error {
	b := found.baseline
	l := learned{edits: found.earlier.with(b.doc, found.Edits)}
	for i, sentence := range b.doc.Sentences() {
		text, ok := found.Corrections[i]
		c := correction{Source: r.Origin.Source, Target: key.target, Sentence: sentence, Text: text}
		switch {
		case !ok:
		case text == b.Translations[i]:
			l.approved = append(l.approved, c)
		default:
			l.corrected = append(l.corrected, c)
			b.Translations[i] = text
		}
	}

	r.Baseline, l.blobs = b.encode()
	r.Outdated, r.ReplacedBaseline = true, baselineRef{}
	if !found.hasOtherChanges {
		r.Output, r.Equivalent = found.file, b.hashOf(b.join(found.Marks))
		r.Pending, r.Replaces = false, ""
	}
	l.record = r
	if err := s.store.saveLearned(key, l, uses); err != nil {
		return err
	}
	s.update(func(r *tarryv1.Run) { r.CorrectionsLearned += uint32(len(found.Corrections)) })
	return nil
}
