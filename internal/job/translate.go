package job

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/pipeline"
)

const (
	// maxGroup is how many output files share one transaction.
	maxGroup = 64
	// saveEvery is how many new translations are saved even if no file is finished, so that
	// killing a run costs a large file little.
	saveEvery = 256
)

// A translator sends a run's stale files through a pipeline, and publishes their translations.
type translator struct {
	*syncer
	detector pipeline.Detector
	memory   *memory
	finished []*output // not published yet
}

// An output is one output file that is being translated.
type output struct {
	key    fileKey
	source *source

	sentences    []*translation
	sentenceKeys []byte // the keys of those sentences

	// These are set by prepare.
	content []byte
	before  fingerprint // of the file that it replaces
	record  outputRecord
}

// translateAll brings the outputs of the named input files up to date.
func (s *syncer) translateAll(ctx context.Context, c *client.Client, names []string) error {
	detector, err := pipeline.NewDetector(ctx, c, s.spec.Source)
	if err != nil {
		return err
	}
	t := &translator{syncer: s, detector: detector}
	t.memory = &memory{store: s.store, run: s.id, ignoreOlder: s.full, requested: make(map[sentenceKey]*translation)}

	pipe := pipeline.New(c)
	pipe.OnIdle = func() error {
		if len(t.finished) == 0 && len(t.memory.unsaved) < saveEvery {
			return nil
		}
		return t.flush()
	}
	err = pipe.Run(ctx, func(ctx context.Context, send func(*pipeline.Document) error) error {
		for _, name := range names {
			err := s.catchPanic(func() error { return t.sendFile(name, send) })
			if err != nil || ctx.Err() != nil {
				return cmp.Or(err, ctx.Err())
			}
		}
		return nil
	})
	return cmp.Or(t.flush(), err) // A run that has failed or was cancelled also keeps what it has.
}

// sendFile sends a document for each of an input file's outputs that may be out of date.
func (t *translator) sendFile(name string, send func(*pipeline.Document) error) error {
	path := t.inputPath(name)
	info, _ := os.Stat(path) // If this fails, so will reading the file.
	var stale []fileKey
	for _, target := range t.spec.Targets {
		key := fileKey{target, name}
		isStale, err := t.isStale(key, info)
		if err != nil {
			return err
		}
		if isStale {
			stale = append(stale, key)
		}
	}
	t.addFilesDone(len(t.spec.Targets) - len(stale))
	if len(stale) == 0 {
		return nil
	}

	var source *source
	err := t.catchPanic(func() (err error) {
		source, err = readSource(path, t.spec.Read)
		return err
	})
	if err != nil {
		t.reportProblem(path, err)
		t.addFilesDone(len(stale))
		return nil
	}
	for _, key := range stale {
		request := client.Request{Source: t.spec.Source, Target: key.target, Patience: t.spec.Patience, Model: t.model, NoCache: t.full}
		request.Source, _, err = t.detector.Detect(request, source.doc.Sample())
		if err != nil {
			t.reportProblem(path, err)
			t.addFilesDone(1)
			continue
		}
		if err := send(t.document(&output{key: key, source: source}, request)); err != nil {
			return err
		}
	}
	return nil
}

// document returns the sentences of an output that are neither remembered nor requested already.
func (t *translator) document(out *output, request client.Request) *pipeline.Document {
	out.sentences = make([]*translation, out.source.doc.Len())
	return &pipeline.Document{
		Request: request,
		Bytes:   len(out.source.doc.Source()),
		Pieces: func(yield func(pipeline.Piece, error) bool) {
			for i, sentence := range out.source.doc.Sentences() {
				key := keyOf(out.key.target, sentence)
				translation, isNew, err := t.memory.lookUp(key)
				out.sentences[i] = translation
				out.sentenceKeys = append(out.sentenceKeys, key[:]...)
				if (isNew || err != nil) && !yield(pipeline.Piece{Index: i, Text: sentence, Bytes: len(sentence)}, err) {
					return
				}
			}
		},
		OnReply: func(piece pipeline.Piece, reply client.Reply) error { return t.onReply(out, piece, reply) },
		OnEnd: func() error {
			t.finished = append(t.finished, out)
			if len(t.finished) == maxGroup {
				return t.flush()
			}
			return nil
		},
	}
}

func (t *translator) onReply(out *output, piece pipeline.Piece, reply client.Reply) error {
	if err := pipeline.Fatal(reply.Err); err != nil {
		return err
	}
	t.memory.complete(out.sentences[piece.Index], reply)
	t.update(func(r *tarryv1.Run) {
		if reply.Err == nil {
			r.SentencesTranslated++
		}
		for _, warning := range reply.Warnings {
			r.WarningCount++
			r.Warnings = appendReport(r.GetWarnings(), out.source.path, out.where(piece.Index)+warning)
		}
	})
	return nil
}

// flush saves the new translations, and publishes the finished outputs.
func (t *translator) flush() error {
	group := t.finished
	t.finished = nil
	defer t.addFilesDone(len(group))
	if err := t.publish(t.memory.unsaved, group); err != nil {
		return err
	}
	t.memory.markSaved()
	return nil
}

// render returns a finished output's text, or the failure of its first sentence that has one.
func (out *output) render() ([]byte, error) {
	texts := make([]string, len(out.sentences))
	for i, t := range out.sentences {
		if t.err != nil {
			return nil, fmt.Errorf("%s%w", out.where(i), t.err)
		}
		texts[i] = t.text
	}
	return []byte(out.source.doc.Join(texts)), nil
}

// where starts a message about sentence i.
func (out *output) where(i int) string {
	return fmt.Sprintf("line %d, into %s: ", out.source.doc.Line(i), out.key.target)
}
