package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/internal/text"
)

// An outline is a document as paragraphs, with all that lies around them.
type outline struct {
	Name       string      `json:"name"`
	Source     string      `json:"source"`
	Paragraphs []paragraph `json:"paragraphs"`
	After      string      `json:"after"`

	doc          *document.Document
	paragraphOf  []int // for each sentence
	translations []string
}

// A paragraph is a run of sentences with no line end or tag between them.
type paragraph struct {
	Before string `json:"before"`
	Text   string `json:"text"`

	first, end int // of its sentences
	left       int // those that have no reply
	warnings   []string
	failure    string
}

// A finishedParagraph takes the place of a paragraph's text.
type finishedParagraph struct {
	Index    int      `json:"index"`
	Text     string   `json:"text"`
	Warnings []string `json:"warnings,omitempty"`
	Error    string   `json:"error,omitempty"` // why a sentence of it is left as it was
}

// streamDocument answers with lines of JSON: the outline, and then each paragraph as it is finished.
func (b *backend) streamDocument(w http.ResponseWriter, r *http.Request, f *form) error {
	u, err := b.accept(r.Context(), f)
	if err != nil {
		return err
	}
	u.request.NoCache = f.noCache == "true"

	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold the lines back
	lines, o := newEncoder(w), outlineOf(u)
	send := func(kind string, value any) error {
		return cmp.Or(lines.Encode(map[string]any{kind: value}), http.NewResponseController(w).Flush())
	}
	if err = send("outline", o); err == nil {
		err = u.translate(r.Context(), b.client, func(i int, reply client.Reply) error {
			if pipeline.Fatal(reply.Err) != nil {
				return reply.Err
			}
			if finished := o.record(i, reply); finished != nil {
				return send("paragraph", finished)
			}
			return nil
		})
	}
	if err != nil {
		_ = send("error", failureOf(err).message) // the client may be what has failed
	}
	return nil
}

func outlineOf(u *upload) *outline {
	o := &outline{Name: u.name, Source: u.request.Source, Paragraphs: []paragraph{}, doc: u.doc, translations: slices.Clone(u.sentences)}
	source, end := u.doc.Source(), 0
	for i := range u.doc.Len() {
		span := u.doc.Span(i)
		if u.doc.StartsParagraph(i) {
			o.Paragraphs = append(o.Paragraphs, paragraph{Before: source[end:span.Start], first: i})
		}
		p := &o.Paragraphs[len(o.Paragraphs)-1]
		p.Text = text.Span{Start: u.doc.Span(p.first).Start, End: span.End}.Of(source)
		p.end, p.left, end = i+1, p.left+1, span.End
		o.paragraphOf = append(o.paragraphOf, len(o.Paragraphs)-1)
	}
	o.After = source[end:]
	return o
}

// record takes the reply to sentence i, and returns its paragraph if that is now finished.
func (o *outline) record(i int, reply client.Reply) *finishedParagraph {
	p := &o.Paragraphs[o.paragraphOf[i]]
	if reply.Err == nil {
		o.translations[i] = reply.Text
	} else {
		p.failure = reply.Err.Error()
	}
	for _, warning := range reply.Warnings {
		if len(p.warnings) < maxWarnings && !slices.Contains(p.warnings, warning) {
			p.warnings = append(p.warnings, warning)
		}
	}
	if p.left--; p.left > 0 {
		return nil
	}

	var translation strings.Builder
	for i := p.first; i < p.end; i++ {
		if i > p.first {
			translation.WriteString(o.doc.Between(i, o.translations[i-1], o.translations[i]))
		}
		translation.WriteString(o.doc.Render(i, o.translations[i]))
	}
	return &finishedParagraph{o.paragraphOf[i], translation.String(), p.warnings, p.failure}
}
