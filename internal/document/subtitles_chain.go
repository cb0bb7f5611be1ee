package document

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/text"
)

const (
	// maxPause is the longest gap between two cues of one sentence.
	maxPause = 2 * time.Second
	// maxOverlap allows for rounding. Cues that overlap more are two speakers', or a sign's.
	maxOverlap = 100 * time.Millisecond

	// A sentence is cut after maxSentenceCues, or at a comma from longSentenceCues on. Its translation
	// would drift away from the speech, and captions with no punctuation would never end.
	maxSentenceCues  = 6
	longSentenceCues = 4

	// These bound a block in which each sentence starts in the middle of a cue.
	maxChainCues = 64
	maxTurnBytes = 256
)

// A cueChain collects turns as long as a sentence goes on from one to the next, and makes one block of them.
// What lies between two turns, with the timing, is then a line break of that sentence.
type cueChain struct {
	b      *builder
	webVTT bool

	turns        []chainedTurn
	sentenceCues int // how many cues the unfinished sentence is in
}

// A chainedTurn is a turn, and the part of it that a sentence may move words into or out of.
type chainedTurn struct {
	turn
	body        text.Span
	open, close string // the tags around the body, which stay with the cue
	words       string // the body without tags, on one line; empty if the turn must stand alone
}

func (c *cueChain) add(t turn) {
	next := newChainedTurn(c.b.doc.source, t)
	if n := len(c.turns) - 1; n < 0 || c.isFull() || !c.continues(c.turns[n], next) {
		c.flush()
	}
	c.turns = append(c.turns, next)
	c.sentenceCues++
	if c.sentenceCues > 1 && len(text.Split(next.words)) > 1 {
		c.sentenceCues = 1
	}
}

func (c *cueChain) isFull() bool {
	atComma := strings.HasSuffix(c.turns[len(c.turns)-1].words, ",")
	return len(c.turns) == maxChainCues || c.sentenceCues == maxSentenceCues || atComma && c.sentenceCues >= longSentenceCues
}

var (
	styleTag = regexp.MustCompile(`</?[a-zA-Z][^<>]*>|\{\\[^{}]*\}`)
	// unmovable matches a timestamp, which belongs to its cue, or the start of a protected span that could end in another cue.
	unmovable = regexp.MustCompile("[{<`]" + `|\[\[|\$[(\\\pL]|&(?:lt|#0*60|#x0*3[cC]);`)

	leadingTags  = regexp.MustCompile(`^(?:\s|<[a-zA-Z][^<>]*>|\{\\[^{}]*\})*`)
	trailingTags = regexp.MustCompile(`(?:\s|</[^<>]*>)*$`)
	position     = regexp.MustCompile(`\s*\{\\(?:an?\d+|pos\([^()]*\))\}\s*|^\s+|\s+$`)
	voice        = regexp.MustCompile(`<v[ .]`)

	leadingEllipsis  = regexp.MustCompile(`^(?:\.\.\.|…) ?`)
	trailingEllipsis = regexp.MustCompile(` ?(?:\.\.\.|…)$`)
)

func newChainedTurn(source string, t turn) chainedTurn {
	c := chainedTurn{turn: t, body: t.Span}
	written := t.Of(source)
	if len(written) > maxTurnBytes {
		return c
	}
	words := strings.Join(strings.Fields(styleTag.ReplaceAllString(written, "")), " ")
	if unmovable.MatchString(words) || !strings.ContainsFunc(words, unicode.IsLetter) {
		return c
	}
	c.words = words
	open, end := leadingTags.FindString(written), trailingTags.FindString(written)
	inside := strings.ReplaceAll(strings.ReplaceAll(written[len(open):len(written)-len(end)], "\r\n", "\n"), end+"\n"+open, "\n")
	if text.LoneTags(inside, text.ProtectedSpans(inside)) == nil {
		c.open, c.close, c.body = open, end, span(t.Start+len(open), t.End-len(end))
	}
	return c
}

// continues reports whether a sentence goes on from one turn to the next. When unsure it says no.
func (c *cueChain) continues(a, b chainedTurn) bool {
	if c.b.options.Lines || b.cue != a.cue+1 || a.words == "" || b.words == "" {
		return false
	}
	_, end := cueTimes(a.timing)
	start, _ := cueTimes(b.timing)
	// A colour or italics tell speakers apart, as a voice or a dash does.
	isSameStyle := position.ReplaceAllString(a.open, "") == position.ReplaceAllString(b.open, "")
	body := b.body.Of(c.b.doc.source)
	return start-end <= maxPause && end-start <= maxOverlap &&
		isSameStyle && !speaker.MatchString(body) && !voice.MatchString(body) && wordsContinue(a.words, b.words)
}

func wordsContinue(a, b string) bool {
	unfinished := trailingEllipsis.ReplaceAllString(a, "")
	last, _ := utf8.DecodeLastRuneInString(unfinished)
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(leadingEllipsis.ReplaceAllString(b, ""), `"'“‘«`))
	switch {
	case text.EndsRun(unfinished), strings.ContainsRune(")]♪-–—", last), !text.IsAlphanumeric(first):
		return false
	case unicode.IsLower(first):
		return true
	case unfinished != a:
		return leadingEllipsis.MatchString(b)
	case !unicode.IsUpper(first): // It is a digit, or the script has no capitals.
		return unicode.IsDigit(first) || strings.ContainsRune(",，、،", last) || strings.ContainsFunc(b, isSentenceTerminal)
	default:
		return last == ',' || text.Wraps([]string{a, b + "."})[0]
	}
}

func isSentenceTerminal(r rune) bool { return unicode.Is(unicode.Sentence_Terminal, r) }

// cueTimes reads a timing line.
func cueTimes(line string) (start, end time.Duration) {
	times := timing.FindStringSubmatch(line)
	return cueTime(times[1]), cueTime(times[2])
}

// cueTime reads a time such as 01:02:03,500. A part that is no number counts as 0.
func cueTime(s string) time.Duration {
	seconds := 0.0
	for part := range strings.SplitSeq(strings.Replace(s, ",", ".", 1), ":") {
		n, _ := strconv.ParseFloat(part, 64)
		seconds = 60*seconds + n
	}
	return time.Duration(seconds * float64(time.Second))
}

// flush makes a block of the turns.
func (c *cueChain) flush() {
	b, first := c.b, len(c.b.doc.sentences)
	if len(c.turns) == 1 {
		c.addLines(c.turns[0].Span, "", "")
	} else {
		c.addChain()
	}
	b.flush()
	for _, s := range b.doc.sentences[first:] {
		if len(c.turns) > 1 && len(s.layout.breaks) > 0 {
			s.layout.renderer = renderCues
		}
	}
	c.turns, c.sentenceCues = c.turns[:0], 0
}

// addChain adds the turns' bodies. An ellipsis that only says that the sentence goes on stays with its cue.
func (c *cueChain) addChain() {
	source, end := c.b.doc.source, 0
	for i, t := range c.turns {
		if i > 0 {
			t.body.Start += len(leadingEllipsis.FindString(t.body.Of(source)))
			c.b.add(span(end, t.body.Start), softBreak)
		}
		if i < len(c.turns)-1 {
			t.body.End -= len(trailingEllipsis.FindString(t.body.Of(source)))
		}
		c.addLines(t.body, t.open, t.close)
		end = t.body.End
	}
}

// addLines adds the lines of a span. Where one line ends with the tags end and the next starts
// with open, those tags count as part of the line break.
func (c *cueChain) addLines(s text.Span, open, end string) {
	source := c.b.doc.source[:s.End]
	for start := s.Start; start < s.End; {
		line := text.LineAt(source, start)
		lineBreak := text.LineEnd(source, line)
		if line.End < s.End && strings.HasSuffix(line.Of(source), end) && strings.HasPrefix(source[lineBreak.End:], open) {
			line.End -= len(end)
			lineBreak = span(line.End, lineBreak.End+len(open))
		}
		if c.webVTT { // Only WebVTT has entities. The tags of both stay in the text, where package text finds them.
			c.b.prose(line, vttSpecial)
		} else {
			c.b.literal(line)
		}
		if line.End < s.End {
			c.b.addBreak(lineBreak, softBreak)
		}
		start = lineBreak.End
	}
}
