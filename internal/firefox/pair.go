package firefox

import (
	"fmt"
	"strings"

	"github.com/tarry/tarry/internal/lang"
)

// A Pair is a direction of translation that a user has asked for.
type Pair struct {
	Source, Target lang.Tag
	// name is the model's that is spelled as the user spelled the pair. It tells apart models
	// whose languages match alike, as "nb" and "no" do.
	name string
}

// ParsePair reads two languages that are joined by a hyphen, such as "en-pt", "en-zh_hant" or
// "zh-Hant-en". If several hyphens could divide them, the first does: write "pt_BR-en".
func ParsePair(text string) (Pair, error) {
	parts := strings.Split(text, "-")
	for i := 1; i < len(parts); i++ {
		source, target := strings.Join(parts[:i], "-"), strings.Join(parts[i:], "-")
		sourceTag, sourceErr := lang.Parse(source)
		targetTag, targetErr := lang.Parse(target)
		if sourceErr == nil && targetErr == nil {
			return Pair{Source: sourceTag, Target: targetTag, name: normalizeCode(source) + "-" + normalizeCode(target)}, nil
		}
	}
	return Pair{}, fmt.Errorf("%.80q is not a pair of languages, such as en-pt", text)
}

// Route returns the one of the models that translates the pair, or else the two that do so
// through English, or nil.
func (p Pair) Route(models []Model) []Model {
	if i := indexByName(models, p.name); i >= 0 {
		return []Model{models[i]}
	}
	if direct, ok := bestFit(models, p.Source, p.Target); ok {
		return []Model{direct}
	}
	first, hasFirst := bestFit(models, p.Source, lang.English)
	second, hasSecond := bestFit(models, lang.English, p.Target)
	if hasFirst && hasSecond && p.Source.Fit(p.Target) == lang.NoFit {
		return []Model{first, second}
	}
	return nil
}

// bestFit returns the first of the models that fit the languages best.
func bestFit(models []Model, source, target lang.Tag) (best Model, found bool) {
	var highest lang.Fit
	for _, m := range models {
		for _, code := range m.Sources {
			// The product is NoFit, which is zero, unless both languages fit.
			fit := fitOf(code, source) * fitOf(m.Target, target)
			if fit > highest {
				best, highest = m, fit
			}
		}
	}
	return best, highest != lang.NoFit
}

func fitOf(code string, wanted lang.Tag) lang.Fit {
	tag, err := lang.Parse(code)
	if err != nil {
		return lang.NoFit
	}
	return tag.Fit(wanted)
}
