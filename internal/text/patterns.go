package text

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxWordBytes is more than any word of prose has. What is longer is a hash, a key or a
// data: URL. It also bounds what the patterns search at once, and so keeps them linear.
const maxWordBytes = 256

// patterns matches addresses, paths and variables within one word.
// Here \w stands for the letters of scripts with spaces, with digits and the underscore.
var patterns = regexp.MustCompile(strings.ReplaceAll(strings.Join([]string{
	`(?:[a-zA-Z][a-zA-Z\d+.-]*://|www\.|mailto:)[\w@:.\[\]-]*(?:[/?#][^<>"“”«»、-〿！-｠]*)?`, // URL
	`[\w.+%-]+@[\w-]+(?:\.[\w-]+)+`,                     // address
	`@[\w.-]+(?:@[\w.-]+)?`,                             // mention
	`#[\pL\pM\d_]+(?:-[\w]+)*#?`,                        // hashtag
	`(?:[A-Za-z]:|\\|\.\.?|%[\w]+%)(?:\\[\w.$%~()-]*)+`, // Windows path
	`[\w.()-]+\\(?:[^nrt]|[nrt][a-z]{2})[\w.$%~\\-]*`,   // its rest, after a space
	`\\[nrt]`, // escape
	`(?:~|\.\.?|\$[\w]+)?(?:/[\w.@%+~*-]+)+/?`,                             // Unix path
	`[\w][\w./\\-]*\.[a-z][a-z\d]{1,5}\b(?:/[\w./?&=%#~+-]*)?`,             // file or domain
	`(?:localhost|\d+(?:\.\d+){3})(?::\d+)?/[\w./?&=%#~+-]*|localhost:\d+`, // host
	`(?:[\w.-]+/)+[\w.-]*`, // relative path
	`[\w-]+\.(?:JPE?G|PNG|GIF|HEIC|PDF|TXT|CSV|DOCX?|XLSX?|EXE|DLL|BAT|ZIP|MOV|MP[34]|HTML?)\b`, // file, as cameras and Windows name it
	`%#@[\w]+@`,    // Apple's plurals
	`%[A-Z_]{2,}%`, // Windows variable
	`%(?:\d+\$|\([\w]+\))?[-+#]*[\d*]*(?:\.[\d*]+)?(?:hh?|ll?|z)?[a-zA-Z@]|%\d+|%%`, // printf, Qt
	`\$(?:[A-Za-z_][\w]*|\d\b)`,          // shell
	`\[(?:\^[\w-]+|[A-Z\d_]+)\]`,         // [^note], [1], [X7X]
	`:[a-z][a-z\d_+-]+:|:[a-z][a-z_]+`,   // :emoji:, Laravel's :name
	`--[a-z][\w-]+(?:=[\w./:-]+)?`,       // flag
	`&(?:[a-zA-Z]+|#\d+|#x[\da-fA-F]+);`, // entity
	`[\w]*_[\w]+`,                        // identifier
}, "|"), `\w`, `\p{Latin}\p{Greek}\p{Cyrillic}\d_`))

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
	for _, m := range patterns.FindAllStringIndex(word, -1) {
		match, before := withoutPunctuation(word[m[0]:m[1]]), last(word[:m[0]])
		found := Span{span.Start + m[0], span.Start + m[0] + len(match)}
		switch {
		case len(match) < 2:
		case inWord(before) && strings.IndexByte("@#/-:", match[0]) >= 0: // and/or, C#7
		case isAlternatives(match):
		case unicode.IsDigit(before) && match[0] == '%': // 50%off
		case match[0] == '$' && isAmount(word[m[1]:]) && unicode.IsDigit(rune(match[1])):
		case match[0] == '[' && (match[1] == '^' || unicode.IsDigit(rune(match[1])) && m[0] > 0): // a footnote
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
	unopened := map[rune]int{
		')': strings.Count(match, ")") - strings.Count(match, "("),
		']': strings.Count(match, "]") - strings.Count(match, "["),
	}
	return strings.TrimRightFunc(match, func(r rune) bool {
		unopened[r]--
		return unopened[r] >= 0 || strings.ContainsRune(".,;:!?'’…", r)
	})
}
