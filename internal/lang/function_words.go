package lang

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
)

// functionWords has frequent words of the most used languages. Each is rare in other languages, so
// one is enough to show that a text is at least partly in its own.
var functionWords = map[language.Base]map[string]bool{
	language.MustParseBase("en"): setOf("the and that with this you your are from have not they which would been were his she it what " +
		"could should about there their when where how before after into cannot"),
	language.MustParseBase("de"): setOf("und ist nicht ich sie ein eine einen auf für sich auch wird dass von zu wir wurde nach sind"),
	language.MustParseBase("fr"): setOf("une pour dans qui pas sur avec vous nous sont été cette aux au ont elle être"),
	language.MustParseBase("es"): setOf("los las pero muy fue sus hay también cuando después según él años"),
	language.MustParseBase("pt"): setOf("não uma com em são você foi também muito pelo pela ele seu"),
	language.MustParseBase("it"): setOf("che è della sono gli anche più nel questo alla dei nella delle"),
	language.MustParseBase("nl"): setOf("een zijn voor niet wordt naar heeft hij werd ik"),
	language.MustParseBase("pl"): setOf("się jest że przez oraz może tylko który został"),
	language.MustParseBase("ru"): setOf("что это как был была было его она они если также"),
}

func setOf(words string) map[string]bool {
	set := make(map[string]bool)
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// hasFunctionWord reports whether the prose has one of the language's function words. One with a capital
// may start a title in a foreign sentence, so it counts only as the first word, before one in lower case.
func hasFunctionWord(prose string, t Tag) bool {
	words := functionWords[t.base]
	if words == nil {
		return false
	}
	for word := range strings.SplitSeq(prose, " ") {
		if words[word] {
			return true
		}
	}
	first, rest, _ := strings.Cut(prose, " ")
	next, _ := utf8.DecodeRuneInString(rest)
	return unicode.IsLower(next) && words[strings.ToLower(first)]
}
