package request

import (
	"errors"
	"slices"
	"strings"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/server/internal/failure"
	"github.com/tarry/tarry/server/internal/route"
	"github.com/tarry/tarry/worker"
)

const maxWarnings = 16

// A translation is the work on a request's text. It takes the text along its route, in rounds of
// sentences for an engine. Most texts need one round. A pivot needs a second, and so does a
// sentence whose first translation was damaged.
//
// The route and doc never change after plan. The rest belongs to one goroutine at a time, except that
// the session's lock guards addAnswer.
type translation struct {
	route *route.Route
	doc   *document.Document // nil if the text needs no model
	draft *text.Draft        // of the current step; nil once there is a result
	// matches has the terms in the source, by sentence, until there is a result.
	matches map[int][]text.Term

	step         int8
	hasRestarted bool            // this step
	unanswered   int32           // the sentences of this round that are awaited
	answers      []worker.Result // of this round; nil before the first
	answerBytes  int             // of this step

	result   string
	warnings []warning.Warning
}

// plan routes a submit's text, splits it into sentences, and works out the first round.
func (t *translation) plan(submit *tarryv1.Submit, router *route.Router, file *glossary.File, maxBytes int) (failed *tarryv1.Error) {
	t.route, failed = router.Find(route.Query{Source: submit.GetSource(), Target: submit.GetTarget(), Model: submit.GetModel()})
	if failed != nil {
		return failed
	}
	options := document.Options{Format: documentFormat(submit.GetFormat()), NoSplit: submit.GetFormat() == tarryv1.Format_FORMAT_SENTENCE}
	doc, err := document.Parse(submit.GetText(), options)
	if errors.Is(err, document.ErrTooComplex) {
		return failure.TooLarge("%v", err)
	}
	if err != nil {
		return failure.Invalid("%v", err)
	}
	isDetected := t.route.NeedsDetection()
	if isDetected {
		t.route, failed = router.Detect(doc.Sample())
		if failed != nil {
			return failed
		}
	}
	if doc.Len() == 0 || len(t.route.Steps) == 0 {
		t.result = submit.GetText()
		return nil
	}
	if !isDetected && t.route.IsContradictedBy(doc.Sample()) {
		message := "the text does not look like its source language, " + t.route.Source
		t.warnings = append(t.warnings, warning.Warning{Code: warning.WrongLanguage, Text: message})
	}
	sentences := doc.Sentences()
	t.matches = findTerms(sentences, submit, t.route.Source, file)
	if targetBytes(t.matches) > maxBytes {
		return failure.TooLarge("with its terms, the translation would have more than %d bytes", maxBytes)
	}
	t.doc = doc
	t.draft = text.NewDraftWithTerms(sentences, t.matches, t.route.Steps[0].Traits)
	t.advance()
	return nil
}

// pending returns how many sentences the next round has. If it is zero, the result is ready.
func (t *translation) pending() int {
	if t.draft == nil {
		return 0
	}
	return t.draft.Pending()
}

// nextRound starts a round, and returns its sentences with placeholders for what must not be translated.
func (t *translation) nextRound() (_ *route.Step, texts []string, align []bool) {
	texts, align = t.draft.NextRound()
	t.unanswered = int32(len(texts))
	return t.route.Steps[t.step], texts, align
}

// glossaries returns the terms of each of the round's sentences, or nil if its model is not to be told any.
func (t *translation) glossaries() (all []worker.Glossary) {
	if len(t.matches) == 0 || !t.route.Steps[t.step].TakesTerms {
		return nil
	}
	for i := range int(t.unanswered) {
		all = append(all, t.glossary(i))
	}
	return all
}

// glossary returns what the model is told of the terms of the round's ith sentence.
func (t *translation) glossary(i int) worker.Glossary {
	if !t.route.Steps[t.step].TakesTerms {
		return worker.Glossary{}
	}
	var terms []worker.Term
	for source, target := range t.draft.Terms(i) {
		terms = append(terms, worker.Term{Source: source, Target: target})
	}
	return worker.NewGlossary(terms...)
}

// addAnswer stores the answer to the round's ith sentence, and reports whether that ends the
// round. A failure ends it early, and later answers are then ignored.
func (t *translation) addAnswer(i int, answer worker.Result, maxBytes int) (isLast bool) {
	if t.unanswered == 0 {
		return false
	}
	if t.answers == nil {
		t.answers = make([]worker.Result, t.unanswered)
	}
	// The engine may reuse its slices before they are processed.
	answer.Warnings, answer.WarningCodes = slices.Clone(answer.Warnings), slices.Clone(answer.WarningCodes)
	answer.Alignments = slices.Clone(answer.Alignments[:min(len(answer.Alignments), len(answer.Text))])
	t.answers[i] = answer
	t.answerBytes += len(answer.Text)
	t.unanswered--
	if answer.Err != nil || t.answerBytes > maxBytes {
		t.unanswered = 0
	}
	return t.unanswered == 0
}

// processAnswers checks a round's answers and restores their placeholders. After the last round,
// it joins them into the result. It calls onBroken for each text whose answer is of no use.
func (t *translation) processAnswers(maxBytes int, catalog *route.Catalog, onBroken func(*route.Step, string, worker.Glossary)) *tarryv1.Error {
	answers := t.answers
	t.answers = nil
	for i, answer := range answers {
		if answer.Err != nil {
			return t.engineFailure(i, answer.Err, catalog)
		}
	}
	if t.restartWithAlphabet(answers, catalog) {
		return nil
	}
	if t.answerBytes <= maxBytes {
		for i, answer := range answers {
			terms := t.glossary(i)
			if broken := t.draft.Answer(i, draftAnswer(answer)); broken != "" {
				onBroken(t.route.Steps[t.step], broken, terms)
			}
		}
		t.advance()
	}
	if max(t.answerBytes, len(t.result)) > maxBytes {
		return failure.TextSpecific(failure.EngineFailed("the translation has more than %d bytes", maxBytes))
	}
	return nil
}

// engineFailure describes the error for the round's ith sentence. It numbers the sentence only
// among several, since a client that sends a document's sentences one by one has its own numbers.
func (t *translation) engineFailure(i int, err error, catalog *route.Catalog) *tarryv1.Error {
	failed := failure.EngineFailed("%v", err)
	if t.doc.Len() > 1 {
		failed = failure.EngineFailed("sentence %d of %d: %v", t.draft.Sentence(i)+1, t.doc.Len(), err)
	}
	failed.TextSpecific = !errors.Is(err, worker.ErrNoEngine)
	failed.NoWorker = !failed.GetTextSpecific() && catalog.IsEmpty()
	failed.NotFetched = errors.Is(err, worker.ErrNotFetched)
	return failed
}

// restartWithAlphabet begins the step again if its model has lost characters that are known only
// now, because the request came before the model was fetched. It reports whether it did.
func (t *translation) restartWithAlphabet(answers []worker.Result, catalog *route.Catalog) bool {
	fetched := catalog.Fetched(t.route.Steps[t.step])
	hasLostSome := func(r worker.Result) bool {
		return slices.Contains(r.WarningCodes, warning.Name(warning.MissingCharacters))
	}
	if fetched == nil || t.hasRestarted || !slices.ContainsFunc(answers, hasLostSome) {
		return false
	}
	t.hasRestarted = true
	t.answerBytes = 0
	t.draft = t.draft.Restart(fetched.Traits)
	t.advance()
	return true
}

// advance moves on to the next step, or to the result, for as long as the current step is complete.
func (t *translation) advance() {
	for t.draft != nil && t.draft.Pending() == 0 {
		sentences, warnings := t.draft.Result()
		for _, w := range warnings {
			w.Text = failure.Clip(w.Text, failure.MaxMessageBytes)
			if len(t.warnings) < maxWarnings && !slices.Contains(t.warnings, w) {
				t.warnings = append(t.warnings, w)
			}
		}
		t.step++
		t.hasRestarted = false
		t.answerBytes = 0
		if int(t.step) < len(t.route.Steps) {
			t.draft = text.NewDraftWithTerms(sentences, keepTargets(sentences, t.matches), t.route.Steps[t.step].Traits)
		} else {
			t.draft, t.matches = nil, nil
			t.result = t.doc.Join(sentences)
		}
	}
}

func draftAnswer(result worker.Result) text.Answer {
	answer := text.Answer{
		Text:     oneLine(strings.ToValidUTF8(result.Text, "\uFFFD")),
		Warnings: warning.FromEngine(result.Warnings, result.WarningCodes),
	}
	for _, a := range result.Alignments {
		answer.Links = append(answer.Links, text.Link{
			Source: text.Span{Start: a.SourceStart, End: a.SourceEnd},
			Target: text.Span{Start: a.TargetStart, End: a.TargetEnd},
		})
	}
	return answer
}

// oneLine removes the line breaks from an answer. An engine is sent none, so it may add none.
func oneLine(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r", ""), "\n", " ")
}
