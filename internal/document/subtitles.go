package document

import (
	"errors"
	"html"
	"regexp"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// SRT and WebVTT are subtitles.
var (
	SRT = register(formatSpec{name: "srt", extensions: []string{".srt"}, read: readSRT, estimate: estimateCues})

	WebVTT = register(formatSpec{
		name:       "vtt",
		title:      "WebVTT",
		extensions: []string{".vtt"},
		aliases:    []string{"webvtt"},
		read:       readWebVTT,
		estimate:   estimateCues,
	})
)

// Subtitle libraries parse into a model and write it out afresh, which rewrites timings and
// drops what they do not know. So these two formats, which are only lines, are read here.
var (
	timing    = regexp.MustCompile(`^\s*([\d:.,]+)\s*-->\s*([\d:.,]+)`)
	cueNumber = regexp.MustCompile(`^\x{FEFF}?\s*\d+\s*$`)
	// speaker matches the start of a line that someone else says.
	speaker = regexp.MustCompile(`^(?:\s|<[^<>v][^<>]*>|\{[^{}]*\})*(?:[-–—♪]|>>|&gt;&gt;|<v[ .]|\p{Lu}[\p{Lu} .]+:)`)

	vttSpecial = regexp.MustCompile(entity + `;`)
	// SRT has no escapes, so a sign that a player would act on is replaced with a lookalike.
	// A < before a space opens no tag, so it stays.
	srtEscaper = strings.NewReplacer("-->", "→", "< ", "< ", "<", "‹", `{\`, "{ \\")
)

func escapeSRT(_, prose, _ string) string { return srtEscaper.Replace(prose) }

func readSRT(b *builder) error {
	b.escape = escapeSRT
	anyCue := readCues(b, false)
	if !anyCue && strings.TrimSpace(b.doc.source) != "" {
		return errors.New("no line is an SRT timing, such as 00:00:01,000 --> 00:00:02,500")
	}
	return nil
}

func readWebVTT(b *builder) error {
	source := b.doc.source
	if strings.TrimSpace(source) != "" && !strings.HasPrefix(strings.TrimPrefix(source, "\uFEFF"), "WEBVTT") {
		return errors.New("line 1: WebVTT must start with WEBVTT")
	}
	b.escape, b.unescape = escapeHTML, html.UnescapeString
	readCues(b, true)
	return nil
}

// A turn is the lines of one speaker in one cue.
type turn struct {
	text.Span
	cue    int    // its cue's position in the file, from 1
	timing string // its cue's timing line
}

// readCues finds each turn, and passes it to a chain. It reports whether there was any cue.
func readCues(b *builder, webVTT bool) (anyCue bool) {
	source := b.doc.source
	isTiming := func(s text.Span) bool { return timing.MatchString(s.Of(source)) }
	next := func(s text.Span) text.Span { return text.NextLine(source, s) }
	chain := cueChain{b: b, webVTT: webVTT}
	var current turn
	endTurn := func() {
		if current.Start < current.End {
			chain.add(current)
		}
		current.Span = text.Span{}
	}
	inCue := false
	for s := range text.Lines(source) {
		switch line := s.Of(source); {
		case isTiming(s):
			endTurn()
			inCue, current = true, turn{cue: current.cue + 1, timing: line}
		case strings.TrimSpace(line) == "", cueNumber.MatchString(line) && isTiming(next(s)), strings.Contains(line, "-->"):
			endTurn()
			// In WebVTT, comments and cues' names follow. In SRT, text may go on after a blank line.
			inCue = inCue && (!webVTT || line != "" && !isTiming(next(next(s))))
		case inCue && (current.End == 0 || speaker.MatchString(line)):
			endTurn()
			current.Span = s
		case inCue:
			current.End = s.End
		}
	}
	endTurn()
	chain.flush()
	return current.cue > 0
}

func estimateCues(e *estimate, source string) {
	estimateParagraphs(e, source)
	e.endBlock()
	const mostPerByte = 2*pieceBytes + protectedBytes
	e.block = min(maxChainCues*e.largestBlock, maxChainCues*maxTurnBytes*mostPerByte)
}
