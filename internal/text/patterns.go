package text

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxWordBytes is more than any word of prose has. What is longer is a hash, a key or a
// data: URL. It also bounds what the patterns search at once, and so keeps them linear.
const maxWordBytes = 256

// A pattern matches one kind of address, path or variable within a word.
type pattern struct {
	*regexp.Regexp
	needs signSet // Every match has all of these, so a word that lacks one is not searched.
	// startsWord rejects a match that follows a letter or a digit.
	startsWord bool
}

func (p pattern) atWordStart() pattern {
	p.startsWord = true
	return p
}

// newPattern compiles an expression in which \w stands for the letters of scripts with spaces,
// with digits and the underscore.
func newPattern(needs, expression string) pattern {
	return pattern{Regexp: regexp.MustCompile(strings.ReplaceAll(expression, `\w`, `\p{Latin}\p{Greek}\p{Cyrillic}\d_`)), needs: signsOf(needs)}
}

// A signSet has a bit for each ASCII character from the space to the underscore.
type signSet uint64

func signsOf(s string) (signs signSet) {
	for i := range len(s) {
		signs |= 1 << (s[i] - ' ') // Any other byte shifts the bit out.
	}
	return signs
}

const urlRest = `[\w@:.\[\]-]*(?:[/?#][^<>"“”«»、-〿！-｠]*)?`

// patterns are in order of precedence. Each is searched for separately: as one expression
// they are many times slower, and take quadratic time on a word with many matches.
var patterns = [...]pattern{
	newPattern(":/", `[a-zA-Z][a-zA-Z\d+.-]*://`+urlRest),
	newPattern(".", `www\.`+urlRest),
	newPattern(":", `mailto:`+urlRest),
	newPattern("@.", `[\w.+%-]+@[\w-]+(?:\.[\w-]+)+`), // address
	newPattern("@", `@[\w.-]+(?:@[\w.-]+)?`),          // mention
	newPattern("#", `#[\pL\pM\d_]+(?:-[\w]+)*#?`),     // hashtag
	// A Windows path. Inside a word it would be an escape after a sentence, as in "Stop.\nGo" or "Note:\tgo".
	newPattern(`\`, `(?:[A-Za-z]:|\\|\.\.?|%[\w]+%)(?:\\[\w.$%~()-]*)+`).atWordStart(),
	newPattern(`\`, `[\w.()-]+\\(?:[^nrt]|[nrt][a-z]{2})[\w.$%~\\-]*`), // its rest, after a space
	newPattern(`\`, `\\[nrt]`),                                                  // escape
	newPattern("/", `(?:~|\.\.?|\$[\w]+)?(?:/[\w.@%+~*-]+)+/?`),                 // Unix path
	newPattern(".", `[\w][\w./\\-]*\.[a-z][a-z\d]{1,5}\b(?:/[\w./?&=%#~+-]*)?`), // file or domain
	newPattern("/", `(?:localhost|\d+(?:\.\d+){3})(?::\d+)?/[\w./?&=%#~+-]*`),   // host and path
	newPattern(":", `localhost:\d+`),
	newPattern("/", `(?:[\w.-]+/)+[\w.-]*`), // relative path
	// A file, as cameras and Windows name it.
	newPattern(".", `[\w-]+\.(?:JPE?G|PNG|GIF|HEIC|PDF|TXT|CSV|DOCX?|XLSX?|EXE|DLL|BAT|ZIP|MOV|MP[34]|HTML?)\b`),
	newPattern("%#@", `%#@[\w]+@`),  // Apple's plurals
	newPattern("%", `%[A-Z_]{2,}%`), // Windows variable
	newPattern("%", `%(?:\d+\$|\([\w]+\))?[-+#]*[\d*]*(?:\.[\d*]+)?(?:hh?|ll?|z)?[a-zA-Z@]|%\d+|%%`), // printf, Qt
	newPattern("$", `\$(?:[A-Za-z_][\w]*|\d\b)`),                                                     // shell
	newPattern("[]", `\[(?:\^[\w-]+|[A-Z\d_]+)\]`),                                                   // [^note], [1], [X7X]
	newPattern(":", `:[a-z][a-z\d_+-]+:|:[a-z][a-z_]+`),                                              // :emoji:, Laravel's :name
	newPattern("-", `--[a-z][\w-]+(?:=[\w./:-]+)?`),                                                  // flag
	newPattern("&;", `&(?:[a-zA-Z]+|#\d+|#x[\da-fA-F]+);`),                                           // entity
	newPattern("_", `[\w]*_[\w]+`),                                                                   // identifier
}

// patternMatches yields the matches in a word from left to right, with no overlap.
func patternMatches(word string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		signs, none := signsOf(word), Span{len(word), len(word)}
		var next [len(patterns)]Span // each pattern's first match, which holds until another overlaps it
		for from := 0; from < len(word); {
			best := none
			for i := range patterns {
				if from == 0 || next[i].Start < from {
					next[i] = patterns[i].find(word, from, signs)
				}
				if next[i].Start < best.Start {
					best = next[i]
				}
			}
			if best == none || !yield(best) {
				return
			}
			from = best.End
		}
	}
}

// find returns the first match from a position on, or else the empty span at the word's end.
func (p pattern) find(word string, from int, signs signSet) Span {
	if signs&p.needs == p.needs {
		for m := range (Span{from, len(word)}).Matches(word, p.Regexp) {
			if before := last(word[:m.Start]); !p.startsWord || !InWord(before) && before != '.' {
				return m
			}
		}
	}
	return Span{len(word), len(word)}
}

// findPatterns adds the protected spans that hold no space.
func findPatterns(s string, protected []ProtectedSpan) []ProtectedSpan {
	start := 0   // where the word began
	letters := 0 // where its latest run of a script with spaces began
	for i, r := range s {
		switch {
		case unicode.IsSpace(r):
			protected = findOverlong(s, Span{letters, i}, protected)
			protected = findInWord(s, Span{start, i}, protected)
			start = i + len(string(r))
			letters = start
		case r == '<' || r == '>' || Spaceless(r):
			protected = findOverlong(s, Span{letters, i}, protected)
			letters = i + len(string(r))
			if i-start > 8*maxWordBytes {
				protected = findInWord(s, Span{start, i}, protected)
				start = i
			}
		}
	}
	protected = findOverlong(s, Span{letters, len(s)}, protected)
	return findInWord(s, Span{start, len(s)}, protected)
}

func findOverlong(s string, run Span, protected []ProtectedSpan) []ProtectedSpan {
	if run.End-run.Start > maxWordBytes && strings.ContainsFunc(run.Of(s), unicode.IsLetter) {
		return append(protected, ProtectedSpan{run, Word})
	}
	return protected
}

func findInWord(s string, span Span, protected []ProtectedSpan) []ProtectedSpan {
	word := span.Of(s)
	if len(word) > 16*maxWordBytes || !mayMatchPatterns(word) {
		return protected
	}
	for m := range patternMatches(word) {
		match, before := withoutPunctuation(m.Of(word)), last(word[:m.Start])
		found := Span{span.Start + m.Start, span.Start + m.Start + len(match)}
		switch {
		case len(match) < 2:
		case InWord(before) && strings.IndexByte("@#/-:", match[0]) >= 0: // and/or, C#7
		case isAlternatives(match):
		case unicode.IsDigit(before) && match[0] == '%': // 50%off
		case match[0] == '$' && isAmount(word[m.End:]) && unicode.IsDigit(rune(match[1])):
		case match[0] == '[' && (match[1] == '^' || unicode.IsDigit(rune(match[1])) && m.Start > 0): // a footnote
			protected = append(protected, ProtectedSpan{found, Decoration})
		default:
			protected = append(protected, ProtectedSpan{found, Word})
		}
	}
	return protected
}

// isAlternatives reports whether a match that could start a relative path is prose, as in
// and/or, he/she/they or 1/2/2024.
func isAlternatives(match string) bool {
	words := strings.Split(match, "/")
	if len(words) < 2 || slices.Contains(words, "") || strings.ContainsAny(match, ".:_$~@") {
		return false
	}
	return len(words) == 2 || !slices.ContainsFunc(words, isFolderName)
}

func isFolderName(word string) bool {
	switch word {
	case "src", "lib", "bin", "usr", "etc", "var", "tmp", "cmd", "pkg", "internal", "api", "app", "docs", "doc", "test", "tests",
		"config", "assets", "static", "dist", "build", "public", "scripts", "components", "main", "path", "v1", "v2":
		return true
	}
	return false
}

// isAmount reports whether a number goes on, as in $1.50.
func isAmount(rest string) bool {
	return len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && unicode.IsDigit(rune(rest[1]))
}

// mayMatchPatterns is a quick test that rules out nearly all words before the regular expression runs.
func mayMatchPatterns(word string) bool {
	for i := range len(word) - 1 {
		switch word[i] {
		case '@', '#', '$', '%', '\\', '_', '[', '&':
			return true
		case '/':
			if i == 0 || word[i-1] != '<' && word[i+1] != '>' {
				return true
			}
		case '.', ':':
			if next := word[i+1]; next >= 'a' && next <= 'z' || next == '\\' || word[0] == 'w' ||
				next >= 'A' && next <= 'Z' && len(word)-i > 3 || strings.HasPrefix(word, "localhost") {
				return true
			}
		case '-':
			if word[i+1] == '-' {
				return true
			}
		}
	}
	return false
}

// withoutPunctuation trims the punctuation after an address, which belongs to the sentence.
func withoutPunctuation(match string) string {
	if match[0] == '&' || match[0] == ':' {
		return match
	}
	unopened := [...]int{
		strings.Count(match, ")") - strings.Count(match, "("),
		strings.Count(match, "]") - strings.Count(match, "["),
	}
	return strings.TrimRightFunc(match, func(r rune) bool {
		if i := strings.IndexRune(")]", r); i >= 0 {
			unopened[i]--
			return unopened[i] >= 0
		}
		return strings.ContainsRune(".,;:!?'’…", r)
	})
}
