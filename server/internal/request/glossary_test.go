package request

import (
	"slices"
	"strings"
	"testing"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/internal/texttest"
)

func noGlossary() *glossary.File { return nil }

func TestMatchesTakeNoMoreMemoryThanIsCharged(t *testing.T) {
	submit := &tarryv1.Submit{Target: "de", Terms: []*tarryv1.Term{{Source: "a", Target: "b"}}}
	for _, sentences := range [][]string{{strings.Repeat("a b ", 5000)}, slices.Repeat([]string{"a b."}, 5000)} {
		const textBytes = 20_000
		var draft *text.Draft
		held := texttest.Held(func() any {
			draft = text.NewDraftWithTerms(sentences, findTerms(sentences, submit, "en", nil), text.Traits{})
			return draft
		})
		if held > draft.Bytes() || held > matchBytesPerByte*textBytes {
			t.Errorf("%d sentences hold %d bytes; the draft says %d", len(sentences), held, draft.Bytes())
		}
	}
}
