package job

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/pipeline"
)

const (
	// Up to maxGroup output files share one transaction, unless they have more than maxGroupBytes.
	maxGroup      = 64
	maxGroupBytes = 32 << 20
	// saveEvery is how many new translations are saved even if no file is finished, so that
	// killing a run costs a large file little.
	saveEvery = 256
)

// An output is one output file that is being made.
type output struct {
	key    fileKey
	source *source

	// These are not set for a copy.
	options      parseOptions
	doc          *document.Document
	route        *route
	sentences    []*translation
	sentenceKeys []byte // the keys of those sentences

	// These are set by prepare.
	marks   document.ReviewMarks
	content []byte
	blobs   []blob      // its baseline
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
			err := s.catchPanic(func() error { return s.sendFile(ctx, name, send) })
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
func (s *syncer) sendFile(ctx context.Context, name string, send func(*pipeline.Document) error) error {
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

	source, err := s.read(ctx, name)
	if err != nil {
		s.reportProblem(path, err)
		s.addFilesDone(len(stale))
		return nil
	}
	return s.sendOutputs(source, stale, send)
}

func (s *syncer) sendOutputs(source *source, keys []fileKey, send func(*pipeline.Document) error) error {
	var reported string // A file that is malformed for every target is one problem.
	for _, key := range keys {
		out := &output{key: key, source: source}
		doc := &pipeline.Document{Pieces: func(func(pipeline.Piece, error) bool) {}, OnEnd: func() error { return s.finish(out) }}
		if !source.isCopied() {
			if err := s.parse(out); err != nil {
				if err.Error() != reported {
					s.reportProblem(source.path, err)
				}
				reported = err.Error()
				s.addFilesDone(1)
				continue
			}
			s.addSentences(doc, out)
		}
		if err := send(doc); err != nil {
			return err
		}
	}
	return nil
}

// read reads an input file.
func (s *syncer) read(ctx context.Context, name string) (source *source, err error) {
	err = s.catchPanic(func() error {
		source, err = readSource(ctx, s.inputPath(name), s.spec.Read)
		return err
	})
	return source, err
}

// parse gives an output its document and its route. The document depends on both languages, so
// a file whose source must be detected is parsed twice.
func (s *syncer) parse(out *output) error {
	return s.catchPanic(func() (err error) {
		target, content := out.key.target, out.source.content
		out.options = parseOptions{Format: content.Format, Lines: s.spec.Read.Lines, Source: s.router.fixedSource(target), Target: target}
		out.doc, err = out.options.parse(content.Text)
		if err != nil {
			return err
		}
		out.route, err = s.router.find(target, out.doc.Sample())
		if err != nil || out.options.Source != "" {
			return err
		}
		out.options.Source = out.route.origin.Source
		out.doc, err = out.options.parse(content.Text)
		return err
	})
}

// addSentences has a document send the sentences of an output.
func (s *syncer) addSentences(doc *pipeline.Document, out *output) {
	doc.Request = client.Request{
		Source: out.route.origin.Source, Target: out.key.target, Glossary: out.route.terms.forRequest(),
		Patience: s.spec.Patience, Model: s.model, NoCache: s.full,
	}
	doc.Bytes = out.source.content.Bytes() + len(out.source.text.compressed)
	doc.Pieces = func(yield func(pipeline.Piece, error) bool) { s.yieldUnknown(out, yield) }
	doc.OnReply = func(piece pipeline.Piece, reply client.Reply) error { return s.onReply(out, piece, reply) }
}

// yieldUnknown yields the sentences of an output that are not corrected, remembered or requested already.
func (s *syncer) yieldUnknown(out *output, yield func(pipeline.Piece, error) bool) {
	source := out.route.origin.Source
	corrected, err := s.store.corrections(source, out.key.target, out.doc)
	if err != nil {
		yield(pipeline.Piece{}, err)
		return
	}
	out.sentences = make([]*translation, out.doc.Len())
	for i := range out.doc.Len() {
		sentence := out.doc.Sentence(i)
		key := keyOf(source, out.key.target, sentence)
		out.sentenceKeys = append(out.sentenceKeys, key[:]...)
		if text, ok := corrected[i]; ok {
			out.correct(i, text)
			continue
		}
		translation, isNew, err := s.memory.lookUp(key, sentence, out.route)
		out.sentences[i] = translation
		if failure := out.route.failure.Load(); isNew && failure != nil {
			s.memory.complete(translation, client.Reply{Err: failure})
			continue
		}
		if (isNew || err != nil) && !yield(pipeline.Piece{Index: i, Text: sentence, Bytes: len(sentence)}, err) {
			return
		}
	}
}

// finish queues an output whose sentences all have their replies.
func (s *syncer) finish(out *output) error {
	s.finished = append(s.finished, out)
	s.finishedBytes += out.source.content.Bytes()
	if len(s.finished) == maxGroup || s.finishedBytes > maxGroupBytes {
		return s.publish()
	}
	return nil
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

// where starts a message about sentence i.
func (out *output) where(i int) string {
	return fmt.Sprintf("%s, into %s: ", out.doc.Where(i), out.key.target)
}
