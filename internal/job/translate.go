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

// An output is one output file that is being translated.
type output struct {
	key    fileKey
	source *source
	route  *route

	sentences    []*translation
	sentenceKeys []byte // the keys of those sentences

	// These are set by prepare.
	content []byte
	before  fingerprint // of the file that it replaces
	record  outputRecord
}

// translateAll brings the outputs of the named input files up to date.
func (s *syncer) translateAll(ctx context.Context, c *client.Client, names []string) error {
	s.memory = &memory{store: s.store, run: s.id, ignoreOlder: s.full, requested: make(map[sentenceKey]*translation)}

	pipe := pipeline.New(c)
	pipe.OnIdle = func() error {
		if len(s.finished) == 0 && len(s.memory.unsaved) < saveEvery {
			return nil
		}
		return s.publish()
	}
	err := pipe.Run(ctx, func(ctx context.Context, send func(*pipeline.Document) error) error {
		for _, name := range names {
			err := s.catchPanic(func() error { return s.sendFile(name, send) })
			if err != nil || ctx.Err() != nil {
				return cmp.Or(err, ctx.Err())
			}
		}
		return nil
	})
	err = cmp.Or(s.publish(), err) // A run that has failed or was cancelled also keeps what it has.
	s.reportWarnings(s.oldWarnings)
	return err
}

// sendFile sends a document for each of an input file's outputs that may be out of date.
func (s *syncer) sendFile(name string, send func(*pipeline.Document) error) error {
	path := s.inputPath(name)
	info, _ := os.Stat(path) // If this fails, so will reading the file.
	var stale []fileKey
	for _, target := range s.spec.Targets {
		key := fileKey{target, name}
		isStale, err := s.isStale(key, info)
		if err != nil {
			return err
		}
		if isStale {
			stale = append(stale, key)
		}
	}
	s.addFilesDone(len(s.spec.Targets) - len(stale))
	if len(stale) == 0 {
		return nil
	}

	source, err := s.read(name)
	if err != nil {
		s.reportProblem(path, err)
		s.addFilesDone(len(stale))
		return nil
	}
	for _, key := range stale {
		route, err := s.router.find(key.target, source.doc.Sample())
		if err != nil {
			s.reportProblem(path, err)
			s.addFilesDone(1)
			continue
		}
		if err := send(s.document(&output{key: key, source: source, route: route})); err != nil {
			return err
		}
	}
	return nil
}

// read reads and splits an input file.
func (s *syncer) read(name string) (source *source, err error) {
	err = s.catchPanic(func() error {
		source, err = readSource(s.inputPath(name), s.spec.Read)
		return err
	})
	return source, err
}

// document returns the sentences of an output that are neither remembered nor requested already.
func (s *syncer) document(out *output) *pipeline.Document {
	out.sentences = make([]*translation, out.source.doc.Len())
	return &pipeline.Document{
		Request: client.Request{Source: out.route.origin.Source, Target: out.key.target, Patience: s.spec.Patience, Model: s.model, NoCache: s.full},
		Bytes:   len(out.source.doc.Source()),
		Pieces: func(yield func(pipeline.Piece, error) bool) {
			for i, sentence := range out.source.doc.Sentences() {
				key := keyOf(out.route.origin.Source, out.key.target, sentence)
				translation, isNew, err := s.memory.lookUp(key, out.route)
				out.sentences[i] = translation
				out.sentenceKeys = append(out.sentenceKeys, key[:]...)
				if failure := out.route.failure.Load(); isNew && failure != nil {
					s.memory.complete(translation, client.Reply{Err: failure})
					continue
				}
				if (isNew || err != nil) && !yield(pipeline.Piece{Index: i, Text: sentence, Bytes: len(sentence)}, err) {
					return
				}
			}
		},
		OnReply: func(piece pipeline.Piece, reply client.Reply) error { return s.onReply(out, piece, reply) },
		OnEnd: func() error {
			s.finished = append(s.finished, out)
			if len(s.finished) == maxGroup {
				return s.publish()
			}
			return nil
		},
	}
}

func (s *syncer) onReply(out *output, piece pipeline.Piece, reply client.Reply) error {
	if err := s.outcome.add(out.route, reply); err != nil {
		return err
	}
	s.memory.complete(out.sentences[piece.Index], reply)
	if reply.Err == nil {
		s.update(func(r *tarryv1.Run) { r.SentencesTranslated++ })
	}
	return nil
}

// render returns a finished output's text, or the failure of its first sentence that has one.
func (out *output) render() ([]byte, error) {
	texts := make([]string, len(out.sentences))
	for i, t := range out.sentences {
		if t.err != nil {
			return nil, fmt.Errorf("%s%w", out.where(i), t.err)
		}
		texts[i] = t.Text
	}
	return []byte(out.source.doc.Join(texts)), nil
}

// where starts a message about sentence i.
func (out *output) where(i int) string {
	return fmt.Sprintf("line %d, into %s: ", out.source.doc.Line(i), out.key.target)
}
