// Package plural tells which plural forms a language has.
//
// The folder cldr holds unchanged files of the Unicode Consortium's CLDR 49, from the npm package cldr-core,
// and their license. golang.org/x/text/feature/plural has CLDR 32, whose French, Spanish and Hebrew are out of date.
package plural

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/language"
)

// A Form is one of a language's plural forms.
type Form struct {
	// Category is CLDR's keyword: zero, one, two, few, many or other.
	Category string
	// Sample is a number that takes the form, such as "1" or "5". It is "1.5" or the like if only fractions do.
	Sample string

	condition string   // in CLDR's syntax; empty for other
	integers  []string // CLDR's samples, such as "5" and "22~24"
}

// IsOneNumber reports whether only one whole number takes the form, as only 1 takes English's one.
func (f Form) IsOneNumber() bool { return len(f.integers) == 1 && f.integers[0] == f.Sample }

// LargeSample returns a number above 1 that takes the form, such as "21" for Russian's one, or "" if none does.
// It is above 12 if it can be, since writers spell smaller numbers out.
func (f Form) LargeSample() string {
	return cmp.Or(leastFrom(13, f.integers), leastFrom(2, f.integers))
}

// Categories returns CLDR's keywords in their order.
func Categories() []string { return []string{"zero", "one", "two", "few", "many", "other"} }

// Cardinal returns the forms that follow a count, as in "2 files", for a BCP 47 tag or a locale such as pt_BR.
// They are in CLDR's order, which ends with other. It returns nil for a language that CLDR has no rules for.
func Cardinal(tag string) []Form { return cardinals().lookup(tag) }

// Ordinal is like [Cardinal] for the forms of a position, as in "2nd".
func Ordinal(tag string) []Form { return ordinals().lookup(tag) }

var (
	//go:embed cldr/plurals.json
	cardinalJSON []byte
	//go:embed cldr/ordinals.json
	ordinalJSON []byte

	cardinals = sync.OnceValue(func() table { return readTable(cardinalJSON, "plurals-type-cardinal") })
	ordinals  = sync.OnceValue(func() table { return readTable(ordinalJSON, "plurals-type-ordinal") })
)

// A table holds each locale's forms.
type table map[string][]Form

func (t table) lookup(code string) []Form {
	tag, err := language.Parse(code)
	if err != nil {
		return nil
	}
	base, _, region := tag.Raw()
	for _, locale := range []string{base.String() + "-" + region.String(), base.String()} {
		if forms, ok := t[locale]; ok && locale != "und" {
			return slices.Clone(forms)
		}
	}
	return nil
}

func readTable(data []byte, key string) table {
	var file struct{ Supplemental map[string]json.RawMessage }
	var locales map[string]map[string]string
	if json.Unmarshal(data, &file) != nil || json.Unmarshal(file.Supplemental[key], &locales) != nil {
		panic("plural: the embedded file has no " + key)
	}
	t := make(table, len(locales))
	for locale, rules := range locales {
		for _, category := range Categories() {
			if rule, ok := rules["pluralRule-count-"+category]; ok {
				t[locale] = append(t[locale], readForm(category, rule))
			}
		}
	}
	return t
}

// readForm reads a rule such as "i = 2..4 and v = 0 @integer 2~4 @decimal 2.0".
func readForm(category, rule string) Form {
	rule, decimals, _ := strings.Cut(rule, "@decimal")
	condition, integers, _ := strings.Cut(rule, "@integer")
	form := Form{Category: category, condition: strings.TrimSpace(condition), integers: samples(integers)}
	if len(form.integers) > 0 {
		form.Sample = chooseSample(form.integers)
	} else {
		_, form.Sample = bounds(samples(decimals)[0])
	}
	return form
}

// samples splits a list of CLDR's samples. It leaves out the closing ellipsis, and compact numbers such as 1c6.
func samples(list string) []string {
	return slices.DeleteFunc(strings.Fields(strings.ReplaceAll(list, ",", " ")), func(s string) bool { return strings.ContainsAny(s, "…ce") })
}

// bounds returns the ends of a sample such as "2~4". Both ends of "5" are 5.
func bounds(sample string) (first, last string) {
	first, last, isRange := strings.Cut(sample, "~")
	if !isRange {
		last = first
	}
	return first, last
}

// chooseSample returns the least number above zero if there is one, since a sentence with 0 is often worded differently.
func chooseSample(integers []string) string { return cmp.Or(leastFrom(1, integers), "0") }

// leastFrom returns the least of the samples that is no less than a number, or "" if there is none.
func leastFrom(least int, integers []string) string {
	for _, sample := range integers {
		first, last := bounds(sample)
		from, _ := strconv.Atoi(first)
		to, _ := strconv.Atoi(last)
		if to >= least {
			return strconv.Itoa(max(from, least))
		}
	}
	return ""
}
