package firefox

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/tarry/tarry/internal/lang"
)

// A Model is one direction of translation, in the registry or in the cache.
type Model struct {
	// Name is the registry's two codes, as in "en-pt" or "en-zh_hant". It is safe as a file's name.
	Name string `json:"name"`
	// Sources and Target are BCP 47 tags. Sources is sorted.
	Sources []string `json:"sources"`
	Target  string   `json:"target"`
	// Architecture is such as "tiny" or "base-memory".
	Architecture string `json:"architecture"`
	// WeightsBytes and WeightsSHA256 describe the largest of its files, uncompressed.
	WeightsBytes  int64  `json:"weights_bytes"`
	WeightsSHA256 string `json:"weights_sha256"`
}

// codePattern matches the registry's spelling of a language, such as "pt", "zh_hant" or "pt_br".
var codePattern = regexp.MustCompile(`^[a-z]{2,3}(_[a-z0-9]{2,8}){0,2}$`)

// serboCroatian is the code of a model that reads all of that group's languages, in both scripts.
const serboCroatian = "hbs"

// newModel returns a model with only its name and languages.
func newModel(source, target string) (Model, error) {
	source, target = normalizeCode(source), normalizeCode(target)
	sourceTag, sourceErr := tagOf(source)
	targetTag, targetErr := tagOf(target)
	if err := cmp.Or(sourceErr, targetErr); err != nil {
		return Model{}, err
	}
	m := Model{Name: source + "-" + target, Sources: []string{sourceTag}, Target: targetTag}
	if source == serboCroatian {
		m.Sources = []string{"bs", "hr", "sr", "sr-Latn"}
	}
	return m, nil
}

// normalizeCode leaves a hyphen only for the middle of a name.
func normalizeCode(code string) string { return strings.ToLower(strings.ReplaceAll(code, "-", "_")) }

// tagOf spells one of the registry's codes as BCP 47 does.
func tagOf(code string) (string, error) {
	if !codePattern.MatchString(code) {
		return "", fmt.Errorf("%.40q is not a language's code", code)
	}
	tag, err := language.Raw.Parse(code)
	if err != nil {
		return "", err
	}
	_, err = lang.Parse(tag.String())
	return tag.String(), err
}

// sortModels puts models in the order of preference: by name, but with the model of a single
// language before that of its group.
func sortModels(models []Model) {
	slices.SortFunc(models, func(a, b Model) int {
		return cmp.Or(cmp.Compare(len(a.Sources), len(b.Sources)), cmp.Compare(a.Name, b.Name))
	})
}

// Union returns the models of first, and those of second that have other names, in the order of preference.
func Union(first, second []Model) []Model {
	all := slices.Clone(first)
	for _, m := range second {
		if indexByName(first, m.Name) < 0 {
			all = append(all, m)
		}
	}
	sortModels(all)
	return all
}

func indexByName(models []Model, name string) int {
	return slices.IndexFunc(models, func(m Model) bool { return m.Name == name })
}
