package page

import (
	"cmp"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/server/web/internal/libretranslate"
	"github.com/tarry/tarry/server/web/internal/tarryapi"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// maxFlagged bounds the flagged sentences that a paragraph lists, since it holds them until it is finished.
const maxFlagged = 100

// An outline is a document as paragraphs, and the layout around them.
type outline struct {
	Name       string      `json:"name"`
	Source     string      `json:"source"`
	Paragraphs []paragraph `json:"paragraphs"`
	After      string      `json:"after"`
	// NeedsFile says that the file is an archive. Its paragraphs have no markup and no layout, so they do not make it up.
	NeedsFile bool `json:"needs_file,omitempty"`
	// SourceConfidence is from 0 to 1 if the source was detected.
	SourceConfidence float64 `json:"source_confidence,omitempty"`
	// SameLanguage says that the source is the target's own language, so that nothing will change.
	SameLanguage bool `json:"same_language,omitempty"`

	doc          *document.Document
	paragraphOf  []int // for each sentence
	translations []string
}

// A paragraph is a run of sentences with no line end or tag between them.
type paragraph struct {
	Before string `json:"before"`
	Text   string `json:"text"`

	first, end   int // the range of its sentences
	unanswered   int
	warnings     []warning.Warning
	failure      string
	flagged      []flaggedSentence
	flaggedCount int
}

// A finishedParagraph takes the place of a paragraph's text.
type finishedParagraph struct {
	Index        int      `json:"index"`
	Text         string   `json:"text"`
	Warnings     []string `json:"warnings,omitempty"`
	WarningCodes []string `json:"warning_codes,omitempty"`
	Error        string   `json:"error,omitempty"` // why one of its sentences is left untranslated
	// Flagged has up to maxFlagged of the FlaggedCount sentences that failed or have warnings, in their order.
	Flagged      []flaggedSentence `json:"flagged,omitempty"`
	FlaggedCount int               `json:"flagged_count,omitempty"`
}

// A flaggedSentence is one that failed, or whose translation is in doubt.
type flaggedSentence struct {
	Where        string   `json:"where"`
	Source       string   `json:"source"`
	Text         string   `json:"text"` // as its paragraph has it
	Warnings     []string `json:"warnings,omitempty"`
	WarningCodes []string `json:"warning_codes,omitempty"`
	Error        string   `json:"error,omitempty"`

	index int
}

// serveDocument answers with lines of JSON: the outline, each paragraph as it is finished, and the file if that is needed.
func (a api) serveDocument(w http.ResponseWriter, r *transport.Request, f *libretranslate.Form) error {
	upload, err := f.Upload(r, a.service)
	if err != nil {
		return err
	}

	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no") // Without this, nginx would hold the lines back.
	if err := writeLines(w, r, upload); err != nil {
		_ = transport.EncodeJSON(w, tarryapi.NewErrorBody(transport.AsError(err))) // The client may have gone.
	}
	return nil
}

func writeLines(w http.ResponseWriter, r *transport.Request, upload *translate.Upload) error {
	o := newOutline(upload)
	if err := writeLine(w, "outline", o); err != nil {
		return err
	}
	err := o.stream(w, r, upload)
	// The layout has every insertion, such as an anchor, although a sentence that came back as it was needs none.
	if err != nil || !o.NeedsFile && !o.doc.HasInsertions() {
		return err
	}
	file, err := upload.Join(o.translations)
	if err != nil {
		return err
	}
	return writeFile(w, file)
}

// stream translates the sentences, and writes each paragraph once it is finished.
func (o *outline) stream(w http.ResponseWriter, r *transport.Request, upload *translate.Upload) error {
	out := &paragraphWriter{w: w, left: len(o.Paragraphs)}
	stop := out.startHeartbeats(r.Context())
	defer stop()
	return upload.Stream(r.Context(), func(p pipeline.Piece, reply client.Reply) error {
		if err := pipeline.Fatal(reply.Err); err != nil {
			return err
		}
		if finished := o.record(p.Index, reply); finished != nil {
			return out.write(finished)
		}
		return nil
	})
}

func newOutline(u *translate.Upload) *outline {
	doc := u.Doc
	o := &outline{Name: u.OutputName, Source: u.Request.Source, Paragraphs: []paragraph{}, doc: doc, translations: doc.Sentences()}
	o.NeedsFile, o.SourceConfidence, o.SameLanguage = u.IsArchive(), u.Confidence, u.IsSameLanguage
	for i := range doc.Len() {
		if doc.StartsParagraph(i) {
			o.Paragraphs = append(o.Paragraphs, paragraph{first: i, warnings: slices.Clip(u.Warnings)})
		}
		p := &o.Paragraphs[len(o.Paragraphs)-1]
		p.end = i + 1
		p.unanswered++
		o.paragraphOf = append(o.paragraphOf, len(o.Paragraphs)-1)
	}

	source, end := doc.Source(), 0 // of the previous paragraph
	for n := range o.Paragraphs {
		p := &o.Paragraphs[n]
		start := doc.Span(p.first).Start
		p.Before = o.layout(end, start)
		for i := p.first; i < p.end; i++ {
			end = max(end, doc.Span(i).End) // An inner sentence ends before the one around it.
		}
		p.Text = o.shown(source[start:end])
	}
	o.After = o.layout(end, len(source))
	return o
}

// layout returns what the client gets of the source between two paragraphs.
func (o *outline) layout(start, end int) string {
	if o.NeedsFile {
		return ""
	}
	return o.doc.Gap(text.Span{Start: start, End: end})
}

var tag = regexp.MustCompile(`<[^<>]*>`)

// shown returns a paragraph as the client gets it. Nobody edits an archive's markup by hand, so that is left out.
func (o *outline) shown(written string) string {
	if !o.NeedsFile {
		return written
	}
	return html.UnescapeString(tag.ReplaceAllStringFunc(written, func(tag string) string {
		if strings.HasPrefix(tag, "<br") {
			return "\n"
		}
		return ""
	}))
}

// record takes the reply to sentence i, and returns its paragraph if that is now finished.
func (o *outline) record(i int, reply client.Reply) *finishedParagraph {
	p := &o.Paragraphs[o.paragraphOf[i]]
	if reply.Err == nil {
		o.translations[i] = reply.Text
	} else {
		p.failure = reply.Err.Error()
	}
	warnings := warning.FromReply(reply.Warnings, reply.WarningCodes)
	for _, w := range warnings {
		if len(p.warnings) < translate.MaxWarnings && !slices.Contains(p.warnings, w) {
			p.warnings = append(p.warnings, w)
		}
	}
	if reply.Err != nil || slices.ContainsFunc(warnings, warning.Warning.IsAboutTranslation) {
		p.flaggedCount++
		if len(p.flagged) < maxFlagged {
			p.flagged = append(p.flagged, o.flag(i, warnings, reply.Err))
		}
	}
	p.unanswered--
	if p.unanswered > 0 {
		return nil
	}

	translation := o.doc.JoinFrom(p.first, o.translations[p.first:p.end])
	finished := &finishedParagraph{Index: o.paragraphOf[i], Text: o.shown(translation), Error: p.failure}
	finished.Warnings, finished.WarningCodes = warning.ForEngine(p.warnings)
	slices.SortFunc(p.flagged, func(a, b flaggedSentence) int { return cmp.Compare(a.index, b.index) })
	for n, s := range p.flagged {
		p.flagged[n].Text = o.shown(o.written(s.index, p.end))
	}
	finished.Flagged, finished.FlaggedCount = p.flagged, p.flaggedCount
	p.flagged = nil
	return finished
}

// written returns the translation of sentence i as the document has it, with its inner sentences, which lie before end.
func (o *outline) written(i, end int) string {
	if o.doc.IsInner(i) {
		return o.doc.Render(i, o.translations[i])
	}
	next := i + 1
	for next < end && o.doc.IsInner(next) {
		next++
	}
	return o.doc.JoinFrom(i, o.translations[i:next])
}

// flag describes sentence i, apart from its text, which may depend on sentences that are still unanswered.
func (o *outline) flag(i int, warnings []warning.Warning, failure error) flaggedSentence {
	source := o.shown(o.doc.Span(i).Of(o.doc.Source()))
	s := flaggedSentence{Where: o.doc.Where(i), Source: source, index: i}
	s.Warnings, s.WarningCodes = warning.ForEngine(warnings[:min(len(warnings), translate.MaxWarnings)])
	if failure != nil {
		s.Error = failure.Error()
	}
	return s
}
