package job

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tarry/tarry/internal/document"
)

// A baseline is the input and the translations that an output was made from. A job finds edits by
// comparing the file with it, since the input and the memory may have changed. Every job keeps
// baselines, so that it can start to learn at any time.
type baseline struct {
	Options parseOptions `json:"options"`
	// Sentences is the hash of the input's sentences. It shows if a later release splits the input in another way.
	Sentences    string   `json:"sentences"`
	Translations []string `json:"translations"`
	// Assets is the output's [document.Format.AssetsDigest].
	Assets string `json:"assets,omitempty"`

	input blob
	doc   *document.Document
}

// A baselineRef has the hashes of a baseline's two blobs. It is zero for a copy, and for an output of format version 1.
type baselineRef struct {
	Input        string `json:"input"`
	Translations string `json:"translations"`
}

func newBaseline(source *source, options parseOptions, doc *document.Document, translations []string) *baseline {
	return &baseline{
		Options: options, Sentences: hashOfSentences(doc), Translations: translations,
		input: source.text, doc: doc,
	}
}

func hashOfSentences(doc *document.Document) string {
	return hashOf([]byte(strings.Join(doc.Sentences(), "\n")))
}

// join returns the output's text.
func (b *baseline) join(marks document.ReviewMarks) string {
	return marks.Apply(b.Options.Format, b.doc.Join(b.Translations))
}

// hashOf identifies an output by its text and its assets, however it is packed.
func (b *baseline) hashOf(text string) string { return hashOf([]byte(b.Assets + text)) }

// encode returns what the store keeps of a baseline.
func (b *baseline) encode() (baselineRef, []blob) {
	data, _ := json.Marshal(b) // Strings always encode.
	translations := newBlob(data)
	return baselineRef{Input: b.input.hash, Translations: translations.hash}, []blob{b.input, translations}
}

var errNoBaseline = errors.New("it has been edited, but another release of Tarry wrote it and this one cannot tell where, so it is left as it is; " +
	"move it away, run the job, and make the edits again in the new file")

func (s store) readBaseline(ref baselineRef) (*baseline, error) {
	text, err := s.readBlob(ref.Input)
	if err != nil {
		return nil, err
	}
	data, err := s.readBlob(ref.Translations)
	if err != nil {
		return nil, err
	}
	b := &baseline{input: newBlob(text)}
	if err := decodeJSON(data, b); err != nil {
		return nil, err
	}
	b.doc, err = b.Options.parse(string(text))
	if err != nil || hashOfSentences(b.doc) != b.Sentences {
		return nil, errNoBaseline
	}
	return b, nil
}

// rebuildBaseline makes one for an output of format version 1, from the input and the memory as
// they are now. The output's recorded hash shows whether those still give what was written.
func (s *syncer) rebuildBaseline(ctx context.Context, key fileKey, r outputRecord) (*baseline, error) {
	source, err := s.read(ctx, key.name)
	if err != nil || source.isCopied() {
		return nil, errNoBaseline
	}
	options := parseOptions{Format: source.content.Format, Lines: s.spec.Read.Lines, Version1: true} // It set no language marks either.
	doc, err := options.parse(source.content.Text)
	if err != nil {
		return nil, errNoBaseline
	}
	translations := doc.Sentences()
	for i, sentence := range translations {
		m, found, err := s.store.readMemory(keyOf(r.Origin.Source, key.target, sentence))
		if err != nil {
			return nil, err
		}
		if found {
			translations[i] = m.Text
		}
	}
	if hashOf([]byte(doc.Join(translations))) != r.Output.Hash {
		return nil, errNoBaseline
	}
	return newBaseline(source, options, doc, translations), nil
}

// parseOptions are all that a document depends on, apart from its text.
type parseOptions struct {
	Format document.Format `json:"format"`
	Lines  bool            `json:"lines,omitempty"`
	Source string          `json:"source"`
	Target string          `json:"target"`
	// Version1 adds no anchors and declares no encoding, like the release that wrote that format version.
	Version1 bool `json:"version1,omitempty"`
}

func (o parseOptions) forDocument() document.Options {
	return document.Options{Format: o.Format, Lines: o.Lines, File: !o.Version1, NoAnchors: o.Version1, Source: o.Source, Target: o.Target}
}

func (o parseOptions) parse(text string) (*document.Document, error) {
	return document.Parse(text, o.forDocument())
}
