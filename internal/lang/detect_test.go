package lang

import (
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/lang/langid"
)

func mustParse(tb testing.TB, code string) Tag {
	tb.Helper()
	tag, err := Parse(code)
	if err != nil {
		tb.Fatal(err)
	}
	return tag
}

func TestEveryLabelIsATagOfItsOwn(t *testing.T) {
	seen := make(map[Tag]bool)
	for _, label := range langid.Labels() {
		tag := mustParse(t, label)
		if seen[tag] {
			t.Errorf("%s is the second label for %v", label, tag)
		}
		seen[tag] = true
	}
}

func TestFirefoxsLanguagesAreDetectable(t *testing.T) {
	for _, tag := range firefoxTags(t) {
		if !slices.Contains(detectable(), tag) && tag != traditionalChinese {
			t.Errorf("the detector does not know %v", tag)
		}
	}
}

func TestDetect(t *testing.T) {
	for _, c := range []struct{ prose, served, want string }{
		{"Wo ist der Bahnhof?", "en de fr", "de"},
		{"WO IST DER BAHNHOF?", "en de fr", "de"},
		{"Veðrið er mjög gott í dag.", "en da is nb", "is"},
		{"Hoxe imos xantar na casa da miña nai.", "es pt gl", "gl"},
		{"Onde fica a estação?", "en pt-BR", "pt-BR"},
		{"这个问题我们还没有解决。", "zh-Hant zh-Hans ja", "zh-Hans"},
		{"這個問題我們還沒有解決。", "zh-Hans zh-Hant ja", "zh-Hant"},
		{"這個問題我們還沒有解決。", "en zh-Hans", "zh-Hans"},

		// A language that is not served needs more than a few letters, unless its script is not served either.
		{"Dzisiaj jest bardzo ładna pogoda.", "en de", "pl"},
		{"Sí.", "es", "es"},
		{"Hello world", "de en fr", "en"},
		{"はい", "es", "ja"},

		// With no evidence it is English, or else the first.
		{"", "de en", "en"},
		{"12:30 😀", "fr de", "fr"},
		{"\xff\xfe", "de en", "en"},
		{"Ia ora na", "ty", "ty"},
	} {
		var served []Tag
		for code := range strings.FieldsSeq(c.served) {
			served = append(served, mustParse(t, code))
		}
		if got, p := Guess(c.prose, served); got.String() != c.want {
			t.Errorf("%q among %s is %v (%.2f), want %s", c.prose, c.served, got, p, c.want)
		}
	}
}

func TestConfidenceGrowsWithTheEvidence(t *testing.T) {
	for _, c := range []struct {
		prose       string
		least, most float64
	}{
		{"42", 0, 0},
		{"Hotel", 0.01, 0.5},
		{"Das Hotel liegt gleich neben dem Bahnhof.", 0.95, 1},
		{strings.Repeat("Das Hotel ist schön. ", 10_000), 0.01, 1},
	} {
		if _, p := Guess(c.prose, firefoxTags(t)); p < c.least || p > c.most {
			t.Errorf("the confidence for %.50q is %v, want %v to %v", c.prose, p, c.least, c.most)
		}
	}
}
