package plural

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxForms is the most forms that a language has.
const MaxForms = 6

// Gettext returns a language's value for the Plural-Forms field of a PO file, or "" if CLDR has no rules for it.
func Gettext(tag string) string {
	forms := gettextForms(tag)
	if len(forms) == 0 {
		return ""
	}
	var b strings.Builder
	for i, form := range forms[:len(forms)-1] {
		fmt.Fprintf(&b, "%s ? %d : ", conditionInC(form.condition), i)
	}
	formula := b.String() + strconv.Itoa(len(forms)-1)
	switch formula { // Translators know the commonest two by sight.
	case "n==1 ? 0 : 1":
		formula = "n != 1"
	case "n<=1 ? 0 : 1", "n==0 || n==1 ? 0 : 1":
		formula = "n > 1"
	}
	return fmt.Sprintf("nplurals=%d; plural=(%s);", len(forms), formula)
}

func gettextForms(tag string) []Form {
	return slices.DeleteFunc(Cardinal(tag), func(f Form) bool { return !f.IsForCounts() })
}

// IsForCounts reports whether the form is for whole numbers that are written in digits. The others are
// for fractions, or for the Romance languages' "2 millions de". Catalogs of gettext leave those out by custom.
func (f Form) IsForCounts() bool {
	return len(f.integers) > 0 && !strings.Contains(f.condition, "e !=")
}

// conditionInC rewrites a condition of CLDR for whole numbers.
func conditionInC(condition string) string {
	var alternatives []string
	for alternative := range strings.SplitSeq(condition, " or ") {
		var terms []string
		isPossible := true
		for relation := range strings.SplitSeq(alternative, " and ") {
			if relation[0] == 'n' || relation[0] == 'i' {
				terms = append(terms, relationInC(relation))
			} else { // The other operands describe a fraction or an exponent, so they are zero.
				isPossible = isPossible && strings.Contains(relation, "= 0") != strings.Contains(relation, "!=")
			}
		}
		if isPossible {
			alternatives = append(alternatives, strings.Join(terms, " && "))
		}
	}
	return strings.Join(alternatives, " || ")
}

// relationInC rewrites a relation such as "i % 100 != 3,12..14".
func relationInC(relation string) string {
	left, list, _ := strings.Cut(strings.ReplaceAll(relation, " ", ""), "=")
	left, isNegated := strings.CutSuffix(left, "!")
	operand := "n" + left[1:]
	var tests []string
	for item := range strings.SplitSeq(list, ",") {
		first, last, isRange := strings.Cut(item, "..")
		switch {
		case !isRange && isNegated:
			tests = append(tests, operand+"!="+item)
		case !isRange:
			tests = append(tests, operand+"=="+item)
		case isNegated:
			tests = append(tests, "("+operand+"<"+first+" || "+operand+">"+last+")")
		case first == "0":
			tests = append(tests, operand+"<="+last)
		default:
			tests = append(tests, operand+">="+first+" && "+operand+"<="+last)
		}
	}
	if isNegated || len(tests) == 1 {
		return strings.Join(tests, " && ")
	}
	return "(" + strings.Join(tests, " || ") + ")"
}

var pluralFormsField = regexp.MustCompile(`^\s*nplurals\s*=\s*(\d+)\s*;\s*plural\s*=([^;]+)`)

// ParseGettext reads the value of a Plural-Forms field, and returns a form for each index of msgstr.
// The forms have no category. One that no number below 200 takes has no sample either.
func ParseGettext(value string) ([]Form, error) {
	m := pluralFormsField.FindStringSubmatch(value)
	if m == nil {
		return nil, errors.New(`expected "nplurals=NUMBER; plural=FORMULA;"`)
	}
	count, err := strconv.Atoi(m[1])
	if err != nil || count < 1 || count > MaxForms {
		return nil, fmt.Errorf("nplurals must be from 1 to %d", MaxForms)
	}
	formula, err := compile(m[2])
	if err != nil {
		return nil, err
	}
	forms := make([]Form, count)
	for n := range uint64(200) {
		i := formula(n)
		if i >= uint64(count) {
			return nil, fmt.Errorf("the formula gives form %d for %d, but nplurals is %d", i, n, count)
		}
		forms[i].integers = append(forms[i].integers, strconv.FormatUint(n, 10))
		forms[i].Sample = chooseSample(forms[i].integers)
	}
	return forms, nil
}
