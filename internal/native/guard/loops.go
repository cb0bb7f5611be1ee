package guard

import (
	"strings"
	"unicode"
)

const (
	// maxPeriod is the longest run of tokens whose repeats are looked for.
	maxPeriod = 32
	// extraRepeats is how many more repeats than the source's make a loop. One more is common in
	// good translations, as in "nous nous", or where the source's first repeat has a capital.
	extraRepeats = 2
	// minLoopTokens keeps short runs such as "..." and "III" from counting as loops.
	minLoopTokens = 6
)

// findLoop reports whether the translation ends in a loop, and the position at which to leave it.
// That keeps as many repeats as the source has.
func (g *Guard) findLoop() (position int, isLoop bool) {
	n := len(g.steps)
	for period := 1; period <= maxPeriod; period++ {
		length := max((g.sourceRepeats+extraRepeats)*period, minLoopTokens)
		if length > n {
			break
		}
		start := n - period
		for start > 0 && g.steps[start-1].ID == g.steps[start-1+period].ID {
			start--
		}
		if n-start < length || g.isCopy(g.steps[start:]) {
			continue
		}
		if start == 0 && g.sourceRepeats == 1 {
			// There is nothing but the loop, so its first round is junk too.
			return 0, true
		}
		return start + g.sourceRepeats*period, true
	}
	return 0, false
}

// leaveLoop diverts the translation at a position, and reports whether it could.
func (g *Guard) leaveLoop(position int) bool {
	// "OO" is no way out of a loop of "O".
	looping := g.textAt(position, g.steps[position].ID)
	return g.divert(position, func(text string) bool {
		return strings.TrimSpace(looping) == "" || !strings.HasPrefix(text, looping)
	})
}

// isCopy reports whether repeating steps may copy the source, or write one of its numbers. The
// source's tokens need not repeat then, since "-----" or ",000,000" can be one.
func (g *Guard) isCopy(steps []step) bool {
	text, source := strings.TrimSpace(strings.Join(g.texts(steps), "")), g.cfg.Source.Text
	digits := countDigits(text)
	isNumber := digits > 0 && digits <= countDigits(source) && !strings.ContainsFunc(text, unicode.IsLetter)
	return isNumber || text != "" && strings.Contains(source, text)
}

func countDigits(text string) (n int) {
	for _, r := range text {
		if unicode.IsDigit(r) {
			n++
		}
	}
	return n
}

// mostRepeats returns the most times that any run of ids comes in a row, which is at least 1.
func mostRepeats(ids []int32) int {
	most := 1
	for period := 1; period <= maxPeriod; period++ {
		matched := 0
		for i := period; i < len(ids); i++ {
			if ids[i] != ids[i-period] {
				matched = 0
				continue
			}
			matched++
			most = max(most, 1+matched/period)
		}
	}
	return most
}
