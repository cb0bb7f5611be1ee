package lang

import (
	"strings"

	"golang.org/x/text/language"
)

// modelCodes has the tags for the codes of models that package language refuses, or takes for
// languages of their own.
var modelCodes = map[string]string{
	// OPUS-MT has some codes that are in no standard.
	"pob": "pt-BR", "jap": "ja", "zhs": "zh-Hans", "zht": "zh-Hant",
	// NLLB names the variety that it was trained on, where clients name the language.
	"pbt": "ps", "quy": "qu", "fuv": "ff",
}

// usualScripts has the scripts of NLLB's languages that package language knows none for.
var usualScripts = map[string]string{
	"acm": "Arab", "acq": "Arab", "ars": "Arab", "azb": "Arab", "prs": "Arab",
	"cjk": "Latn", "din": "Latn", "lus": "Latn",
}

var (
	twi    = language.MustParseBase("tw")
	hangul = language.MustParseScript("Hang")
	korean = language.MustParseScript("Kore")
)

// respell replaces a code's first subtag if it is one of modelCodes.
func respell(code string) string {
	end := strings.IndexAny(code, "-_")
	if end < 0 {
		end = len(code)
	}
	if tag, ok := modelCodes[strings.ToLower(code[:end])]; ok {
		return tag + code[end:]
	}
	return code
}

// scriptOf returns the script that a tag names, or else its likely one.
func scriptOf(tag language.Tag) language.Script {
	script, confidence := tag.Script()
	base, _ := tag.Base()
	if usual, ok := usualScripts[base.String()]; ok && confidence == language.No {
		return language.MustParseScript(usual)
	}
	if script == hangul {
		return korean // That is Hangul with the odd Chinese character, which is no other way to write.
	}
	return script
}
