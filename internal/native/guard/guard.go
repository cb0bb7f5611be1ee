package guard

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/native/transformer"
	"github.com/tarry/tarry/internal/numeral"
)

// A Vocabulary is the target's tokenizer, as package sentencepiece has it.
type Vocabulary interface {
	Encode(text string) []int32
	Decode(ids []int32) []string
	Unknown() int32
}

// A Config describes the sentence that a [Guard] watches over.
type Config struct {
	Source numeral.Text
	// SourceIDs has neither a prefix nor the end id.
	SourceIDs      []int32
	TargetLanguage string
	Vocabulary     Vocabulary
	// End is the id that ends a translation, and MaxTokens is the most ids that one may have.
	End       int32
	MaxTokens int
}

// An Action is what the decoder must do after a step.
type Action int

const (
	// Continue asks for another step.
	Continue Action = iota
	// Restart asks to drop the output, and to decode from the first token again.
	Restart
	// Finish says that the translation is complete.
	Finish
	// CutShort says that the translation did not end by itself, and is to be left as it is.
	CutShort
)

const (
	// restartBudget bounds the steps that restarts discard, in multiples of [Config.MaxTokens].
	restartBudget = 3
	// minProbability is that of the least likely token that is worth trying in place of the best.
	minProbability = 0.005
)

// A Guard chooses the tokens of one translation.
type Guard struct {
	cfg Config
	// steps is the translation. The decoder has taken those before next, and is dictated the rest.
	steps []step
	next  int
	// budget is how many more steps restarts may discard.
	budget int
	// sourceRepeats is the most times in a row that the source has any run of tokens.
	sourceRepeats int
}

// A step is one token of the translation.
type step struct {
	transformer.Choice
	// alternatives has the choices that are yet to be tried, the best first, and then zeros.
	alternatives [transformer.MaxChoices - 1]transformer.Choice
}

// New returns a guard for a translation that has not begun.
func New(cfg Config) *Guard {
	return &Guard{
		cfg:           cfg,
		steps:         make([]step, 0, len(cfg.SourceIDs)*3/2+2),
		budget:        restartBudget * cfg.MaxTokens,
		sourceRepeats: mostRepeats(cfg.SourceIDs),
	}
}

// Next takes a step's choices, the best first. It returns the id to output, and what to do then.
func (g *Guard) Next(choices []transformer.Choice) (int32, Action) {
	if g.next == len(g.steps) {
		g.steps = append(g.steps, newStep(choices...))
	}
	id := g.steps[g.next].ID
	g.next++

	isLast := id == g.cfg.End || g.next == g.cfg.MaxTokens
	switch {
	case isLast && g.canRestart() && g.repairNumber():
		return id, g.restart()
	case id == g.cfg.End:
		return id, Finish
	case isLast:
		return id, CutShort
	case g.next < len(g.steps):
		return id, Continue
	}

	exit, isLoop := g.findLoop()
	switch {
	case !isLoop:
		return id, Continue
	case g.canRestart() && g.leaveLoop(exit):
		return id, g.restart()
	default:
		return id, CutShort
	}
}

// Surprisal returns the sum of −ln(probability) over the tokens so far, and how many those are.
func (g *Guard) Surprisal() (sum float64, tokens int) {
	for _, s := range g.steps[:g.next] {
		sum -= math.Log(float64(s.Probability))
	}
	return sum, g.next
}

// newStep returns a step that takes the first of the choices.
func newStep(choices ...transformer.Choice) step {
	s := step{Choice: choices[0]}
	copy(s.alternatives[:], choices[1:])
	return s
}

func (g *Guard) canRestart() bool { return g.next <= g.budget }

func (g *Guard) restart() Action {
	g.budget -= g.next
	g.next = 0
	return Restart
}

// divert drops the steps after a position, and takes that step's best alternative whose text is
// allowed. If there is none, it ends the translation there if that looks complete, or else tries
// the step before. It reports false, and changes nothing, if no step has a way out.
func (g *Guard) divert(position int, isAllowed func(text string) bool) bool {
	for at := position; at >= 0; at-- {
		before := strings.Join(g.texts(g.steps[:at]), "")
		alternatives := g.steps[at].alternatives[:]
		i := slices.IndexFunc(alternatives, func(c transformer.Choice) bool {
			if c.ID == g.cfg.End {
				return c.Probability >= minProbability && strings.ContainsFunc(before, unicode.IsLetter)
			}
			return c.Probability >= minProbability && isAllowed(g.textAt(at, c.ID))
		})
		var s step
		switch {
		case i >= 0:
			s = newStep(alternatives[i:]...)
		case g.looksComplete(before):
			s = newStep(transformer.Choice{ID: g.cfg.End, Probability: minProbability})
		default:
			continue
		}
		g.steps = append(g.steps[:at], s)
		return true
	}
	return false
}

// looksComplete reports whether a translation ends with its source's last punctuation mark, and
// is at least half as long.
func (g *Guard) looksComplete(text string) bool {
	source := strings.TrimSpace(g.cfg.Source.Text)
	last, _ := utf8.DecodeLastRuneInString(source)
	return unicode.IsPunct(last) && strings.HasSuffix(text, string(last)) && 2*len(text) >= len(source)
}

// texts returns the text of each step.
func (g *Guard) texts(steps []step) []string {
	ids := make([]int32, len(steps))
	for i, s := range steps {
		ids[i] = s.ID
	}
	return g.cfg.Vocabulary.Decode(ids)
}

// textAt returns the text that an id would have at a position. Only the first token loses its space.
func (g *Guard) textAt(position int, id int32) string {
	if position == 0 {
		return g.cfg.Vocabulary.Decode([]int32{id})[0]
	}
	return g.cfg.Vocabulary.Decode([]int32{g.steps[position-1].ID, id})[1]
}
