package plural

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	reference "golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
)

func formulaOf(t *testing.T, tag string) expression {
	t.Helper()
	formula, err := compile(pluralFormsField.FindStringSubmatch(Gettext(tag))[2])
	if err != nil {
		t.Fatalf("%s: %s: %v", tag, Gettext(tag), err)
	}
	return formula
}

func TestGettextWritesTheCustomaryFormulas(t *testing.T) {
	for tag, want := range map[string]string{
		"ja":    "nplurals=1; plural=(0);",
		"de":    "nplurals=2; plural=(n != 1);",
		"fr":    "nplurals=2; plural=(n > 1);",
		"pt-BR": "nplurals=2; plural=(n > 1);",
		"pt-PT": "nplurals=2; plural=(n != 1);",
		"ru":    "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2);",
		"tlh":   "",
	} {
		if got := Gettext(tag); got != want {
			t.Errorf("%s: got %q, want %q", tag, got, want)
		}
	}
}

func TestEveryFormulaAgreesWithTheSamplesOfCLDR(t *testing.T) {
	for tag := range cardinals() {
		if tag == "und" {
			continue
		}
		formula := formulaOf(t, tag)
		for i, form := range gettextForms(tag) {
			for _, sample := range form.integers {
				first, last := bounds(sample)
				from, _ := strconv.ParseUint(first, 10, 64)
				to, _ := strconv.ParseUint(last, 10, 64)
				for n := from; n <= to; n++ {
					if got := formula(n); got != uint64(i) {
						t.Errorf("%s: %s gives %d for %d, which is %s", tag, Gettext(tag), got, n, form.Category)
					}
				}
			}
		}
	}
}

// These languages' rules for whole numbers are the same in the reference's older CLDR.
func TestFormulasAgreeWithAnotherImplementation(t *testing.T) {
	categories := map[reference.Form]string{
		reference.Zero: "zero", reference.One: "one", reference.Two: "two", reference.Few: "few", reference.Many: "many", reference.Other: "other",
	}
	for tag := range strings.FieldsSeq("ar be br bs cs cy da de en es fil fr ga gd hi hr is ja lt lv pl pt ro ru sk sl sr uk") {
		formula, forms, parsed := formulaOf(t, tag), gettextForms(tag), language.MustParse(tag)
		for n := range 2500 {
			want := categories[reference.Cardinal.MatchPlural(parsed, n, 0, 0, 0, 0)]
			if got := forms[formula(uint64(n))].Category; got != want {
				t.Errorf("%s: %d is %s, want %s", tag, n, got, want)
				break
			}
		}
	}
}

func TestParseGettext(t *testing.T) {
	for value, want := range map[string][]string{
		Gettext("ar"): {"0/", "1/", "2/2", "3/103", "11/13", "100/100"},
		Gettext("ru"): {"1/21", "2/22", "5/13"},
		" nplurals = 3 ; plural = n % 1 != 0 ? 2 : n!=1":  {"1/", "2/13", "/"},
		"nplurals=2; plural=!(n/2*2 - n + 1) || n/0;":     {"2/14", "1/13"},
		"nplurals=INTEGER; plural=EXPRESSION;":            nil,
		"nplurals=7; plural=0;":                           nil,
		"nplurals=2; plural=n;":                           nil,
		"nplurals=2; plural=(n != 1;":                     nil,
		"nplurals=2; plural=n ? 1;":                       nil,
		"nplurals=1; plural=" + strings.Repeat("(", 2000): nil,
	} {
		forms, err := ParseGettext(value)
		var got []string
		for _, f := range forms {
			got = append(got, f.Sample+"/"+f.LargeSample())
		}
		if !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%.60s: got %q, %v", value, got, err)
		}
	}
}
