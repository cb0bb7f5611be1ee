package text

import (
	"strings"
	"testing"
)

// In each case, ⟦ and ⟧ mark the protected spans.
func TestProtectedSpans(t *testing.T) {
	for _, want := range []string{
		"See ⟦https://example.com/a_(b)?c=1&d=%7E#e⟧, (⟦www.example.org/x⟧) or ⟦example.com⟧.",
		"Write to ⟦anna.k+news@example.co.uk⟧ or ⟦@anna@social.example⟧ about ⟦#summer⟧ and ⟦#Übung_2⟧!",
		`Open ⟦C:\Shop\list.txt⟧, ⟦\\host\share⟧, ⟦/etc/hosts⟧, ⟦~/.profile⟧, ⟦../a/b⟧ and ⟦src/main.go⟧.`,
		"Copy ⟦%d⟧ of ⟦%1$s⟧, ⟦%(name)s⟧, ⟦%-5.2f⟧, ⟦%@⟧, ⟦%1⟧, ⟦%lld⟧ to ⟦%APPDATA%⟧.",
		"Hi ⟦{name}⟧, ⟦{{ user.first }}⟧, ⟦{0}⟧, ⟦%{n}⟧ has ⟦{n, plural, one {# file} other {# files}}⟧.",
		"Set ⟦$HOME⟧, ⟦${PATH:-x}⟧, ⟦$(pwd)⟧, ⟦$1⟧ and ⟦MAX_SIZE⟧ with ⟦--dry-run⟧ or ⟦`ls -l`⟧.",
		"Delete ⟦[X7X]⟧ from ⟦[X23X]⟧?",
		`Wait⟦<br />⟧for ⟦<a href="x y">⟧me⟦</a>⟧ ⟦&amp;⟧ ⟦<0>⟧you⟦</0>⟧.`,
		"We ⟦👩‍💻⟧ ⟦🇩🇪⟧ ⟦1️⃣⟧ ⟦👍🏽⟧ ⟦❤️⟧ ⟦:smile:⟧ ⟦→⟧ it",
		"See ⟦[[Main page]]⟧, ⟦$(date -d $(cat a) +%s)⟧, ⟦$O(n + m)$⟧, ⟦$A⟧ or ⟦$B⟧, and pay $50 or 6$.",
		`Open ⟦src/app/views⟧, ⟦reports/⟧, My ⟦Documents\reports⟧, ⟦10.0.0.1/help⟧, ⟦localhost:3000/help⟧ or ⟦photo.JPG⟧.`,
		"Tag ⟦#good-first-issue⟧ if ⟦%#@files@⟧ lack ⟦:attribute⟧, or he/she/they came on 1/2/2024.",
		"请看⟦https://example.com/a⟧。",
		"It is 50% off and/or $1.50, $20 or 3/4 at 10:30, e.g. if x < 3 or y > 4 in the U.S. and C#.",
		"A rise of 5%, a well-known fact--or not [sic].",
	} {
		s := strings.NewReplacer("⟦", "", "⟧", "").Replace(want)
		var got strings.Builder
		end := 0
		for _, p := range ProtectedSpans(s) {
			got.WriteString(s[end:p.Start] + "⟦" + p.Of(s) + "⟧")
			end = p.End
		}
		if got := got.String() + s[end:]; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
