package request

import (
	"errors"
	"slices"
	"strings"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/worker"
)

const (
	maxWarnings = 16

	// A translation may be maxGrowth times the longest text, and always replyFloorBytes.
	// The floor keeps replies under the 4 MiB at which gRPC clients end a stream.
	maxGrowth       = 8
	replyFloorBytes = 3 << 20
)

// A translation takes a text along its route, in rounds. Most need one. A pivot needs a
// second, and so does a sentence whose first translation was damaged.
type translation struct {
	route *route
	doc   *document.Document
	draft *text.Draft // by route.legs[leg]; nil once result is there

	leg      int8
	round    int8
	left     int32 // this round's texts that have no outcome
	answered int   // bytes, on this leg

	result   string
	warnings []string
}

func formatOf(format tarryv1.Format) (document.Format, bool) {
	switch format {
	case tarryv1.Format_FORMAT_UNSPECIFIED, tarryv1.Format_FORMAT_TEXT:
		return document.Text, true
	case tarryv1.Format_FORMAT_HTML:
		return document.HTML, true
	case tarryv1.Format_FORMAT_MARKDOWN:
		return document.Markdown, true
	}
	return "", false
}

// begin routes and parses a submit's text, and plans the first round.
func (t *translation) begin(submit *tarryv1.Submit, router *router) (failed *tarryv1.Error) {
	format, known := formatOf(submit.GetFormat())
	if !known {
		return invalid("format %d is none that this server knows", submit.GetFormat())
	}
	if t.route, failed = router.find(wish{submit.GetSource(), submit.GetTarget(), submit.GetModel()}); failed != nil {
		return failed
	}
	doc, err := document.Parse(submit.GetText(), document.Options{Format: format})
	if errors.Is(err, document.ErrTooComplex) {
		return tooLarge("%v", err)
	} else if err != nil {
		return invalid("%v", err)
	}
	if t.route.undetected != nil {
		if t.route, failed = router.detect(doc.Sample()); failed != nil {
			return failed
		}
	}

	if doc.Len() == 0 || len(t.route.legs) == 0 {
		t.result = submit.GetText()
		return nil
	}
	t.doc, t.draft = doc, text.NewDraft(doc.Sentences(), t.route.legs[0].alphabet)
	t.advance()
	return nil
}

// pending returns how many texts the next round has. With none, the result is there.
func (t *translation) pending() int {
	if t.draft == nil {
		return 0
	}
	return t.draft.Pending()
}

// ask starts the next round.
func (t *translation) ask() (*leg, []string) {
	texts := t.draft.NextRound()
	t.round, t.left = t.round+1, int32(len(texts))
	return t.route.legs[t.leg], texts
}

// tell takes the outcome of the round's ith text, and returns the failure that it means, if any.
func (t *translation) tell(i int, outcome worker.Outcome, maxTextBytes int) *tarryv1.Error {
	if outcome.Err != nil {
		e := engineFailed("sentence %d of %d: %v", t.draft.Sentence(i)+1, t.doc.Len(), outcome.Err)
		e.TextSpecific = !errors.Is(outcome.Err, worker.ErrNoEngine)
		return e
	}
	limit := max(maxGrowth*maxTextBytes, replyFloorBytes)
	if t.answered += len(outcome.Text); t.answered <= limit {
		t.draft.Answer(i, oneLine(strings.ToValidUTF8(outcome.Text, "\uFFFD")), outcome.Warnings)
		if t.left--; t.left == 0 {
			t.advance()
		}
	}
	if max(t.answered, len(t.result)) > limit {
		return engineFailed("the translation has more than %d bytes", limit)
	}
	return nil
}

// advance goes on to the next leg, or to the result, while this one has nothing left to ask.
func (t *translation) advance() {
	for t.draft != nil && t.draft.Pending() == 0 {
		sentences, warnings := t.draft.Result()
		for _, warning := range warnings {
			if warning = clip(warning, maxMessageBytes); len(t.warnings) < maxWarnings && !slices.Contains(t.warnings, warning) {
				t.warnings = append(t.warnings, warning)
			}
		}
		if t.leg, t.answered = t.leg+1, 0; int(t.leg) < len(t.route.legs) {
			t.draft = text.NewDraft(sentences, t.route.legs[t.leg].alphabet)
		} else {
			t.draft, t.result = nil, t.doc.Join(sentences)
		}
	}
}

// oneLine keeps an engine from adding lines: no sentence that it is given has a break.
func oneLine(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r", ""), "\n", " ")
}
