package codec

import (
	"regexp"
	"slices"
	"strings"
)

// A letterRule names the letter that an unknown token stands for in the words that match.
type letterRule struct {
	letter string
	words  *regexp.Regexp
}

// letterRules has the rules of each language, of which the first that matches applies.
//
// T5 has no Ä, so it writes the unknown token and then "rzte". Only a few of a language's
// letters can be the missing one, and the rest of the word tells them apart.
var letterRules = map[string][]letterRule{
	"de": {
		newLetterRule("Ä", `⁇(lt\pL*|st[elr]n?)`),
		newLetterRule("Ö", `⁇(l|ff|fen|k|st[elr]|rt|d|se|z)\pL*`),
		newLetterRule("Ä", `⁇\pL+`),
	},
	"fr": {
		newLetterRule("À", `⁇`),
		newLetterRule("Ç", `⁇a`),
		newLetterRule("Ê", `⁇t\pL+`),
		newLetterRule("Â", `⁇[gm]\pL+`),
		newLetterRule("œ", `\pL*⁇(u|il)\pL*`),
		newLetterRule("ë", `\pL*[aou]⁇l?`),
		newLetterRule("ï", `\pL*[aou]⁇\pL+`),
	},
	"ro": {
		newLetterRule("Ț", `⁇(ar[aă]|ăr|in[etu]|es|el|ig|ip|ev)\pL*`),
		newLetterRule("Ș", `⁇\pL+`),
	},
}

func newLetterRule(letter, words string) letterRule {
	return letterRule{letter, regexp.MustCompile("^(?:" + words + ")$")}
}

// wordWithUnknown matches a whole word that has an unknown token.
var wordWithUnknown = regexp.MustCompile(`[\pL\pN]*⁇[\pL\pN⁇]*`)

// fillLetters replaces each unknown token that one of the language's letters fits.
func fillLetters(tokens []string, lang string) {
	if !slices.Contains(tokens, unknown) {
		return
	}
	text := strings.Join(tokens, "")
	letters := make(map[int]string) // by the offset of the token in text
	for _, match := range wordWithUnknown.FindAllStringIndex(text, -1) {
		word := text[match[0]:match[1]]
		for _, rule := range letterRules[lang] {
			if rule.words.MatchString(word) {
				letters[match[0]+strings.Index(word, unknown)] = rule.letter
				break
			}
		}
	}
	offset := 0
	for i, token := range tokens {
		if letter, ok := letters[offset]; ok && token == unknown {
			tokens[i] = letter
		}
		offset += len(token)
	}
}
