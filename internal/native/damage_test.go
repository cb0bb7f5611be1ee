package native

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/warning"
)

// A direction is a published model and one of its target languages.
type direction struct {
	model  *model
	target string
}

func directions(t *testing.T) []direction {
	return []direction{{t5Small(t), "de"}, {t5Small(t), "fr"}, {tiny(t), "pt"}}
}

func (d direction) translate(t *testing.T, text string) Result {
	t.Helper()
	return alone(t, d.model, Request{Source: "en", Target: d.target, Text: text}).Result
}

func TestNumbersKeepTheirValueAndNoneIsInvented(t *testing.T) {
	const digits = "9911882277336644550099118822773366445500123456789000000111"
	for text, pattern := range map[string]string{
		"No.":                           `^\D+$`,
		"It costs $1,250.50.":           `^\D+(1[. ]?250,50|1,250\.50)\D*$`,
		"The answer is " + digits + ".": `^\D+` + digits + `\D*$`,
		"The meeting starts at 3 p.m.":  `^\D+15(\D00)?\D+$`,
	} {
		for _, d := range directions(t) {
			if got := d.translate(t, text); !regexp.MustCompile(pattern).MatchString(got.Text) {
				t.Errorf("%q became %q in %s", text, got.Text, d.target)
			}
		}
	}
}

func TestAWordRepeatsNoMoreThanInItsSource(t *testing.T) {
	for text, most := range map[string]int{"Okay.": 2, "versioning": 2, "Ha ha ha ha ha ha.": 7} {
		for _, d := range directions(t) {
			got := d.translate(t, text)
			words := strings.Fields(got.Text)
			if repeats := len(words) - len(slices.Compact(slices.Clone(words))) + 1; repeats > most || len(words) == 0 {
				t.Errorf("%q became %q in %s", text, got.Text, d.target)
			}
		}
	}
}

// A restart must leave nothing behind in the caches, the SSRU's cells or the aligner.
func TestARestartedRowEndsAsAFreshOne(t *testing.T) {
	for _, m := range []*model{tiny(t), t5Small(t)} {
		req := english(m, long, 0)
		req.Align = true
		r := newRig(t)
		o := r.submit(m, req)
		for len(o.row.sequence.Output) < 5 {
			r.turn()
		}
		o.row.guard = o.row.newGuard(m.maxTokens)
		o.row.restart()
		r.await(t, o)
		if want := alone(t, m, req).Result; !reflect.DeepEqual(o.Result, want) {
			t.Errorf("got %+v, want %+v", o.Result, want)
		}
	}
}

func TestOnlyDoubtfulTranslationsAreFlagged(t *testing.T) {
	german := direction{t5Small(t), "de"}
	for text, want := range map[string][]warning.Warning{
		"Great news, we won!": {warningLowConfidence},
		"Das Haus ist klein.": {warningLowConfidence, warningOmission},
	} {
		got := german.translate(t, text)
		for _, w := range want {
			if !slices.Contains(got.Warnings, w) {
				t.Errorf("%q became %q with the warnings %v, want %v", text, got.Text, got.Warnings, w)
			}
		}
	}
	for _, text := range []string{"Cancel", "Good morning.", "Thank you.", "Forgot your password?", "Where is the station?"} {
		for _, d := range directions(t) {
			if got := d.translate(t, text); got.Warnings != nil {
				t.Errorf("%q became %q with the warnings %v", text, got.Text, got.Warnings)
			}
		}
	}
}
