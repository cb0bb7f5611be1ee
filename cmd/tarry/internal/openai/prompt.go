package openai

import (
	"cmp"
	_ "embed" // for the default prompt
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"text/template"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/internal/textfile"
	"github.com/tarry/tarry/worker"
)

//go:embed prompt.txt
var defaultPrompt string

const maxPromptBytes = 64 << 10

// A Prompt makes the message that asks for a sentence's translation.
type Prompt struct {
	template *template.Template
	probe    string // the message for probeText
}

// promptData is what a template can use. Users' templates depend on its names.
type promptData struct {
	Text                   string
	Source, Target         string // in English, as in "Brazilian Portuguese"
	SourceCode, TargetCode string
	Placeholders           []string
	Terms                  []worker.Term
}

// ReadPrompt reads a template from a file, or returns the default if path is empty.
func ReadPrompt(path string) (Prompt, error) {
	if path == "" {
		return parsePrompt("default", defaultPrompt)
	}
	open := func() (io.ReadCloser, error) { return os.Open(path) }
	var source strings.Builder
	for line, err := range (textfile.Input{Name: path, Open: open, EncodingAdvice: "save it as UTF-8"}).Read(maxPromptBytes) {
		if err != nil {
			return Prompt{}, err
		}
		if source.Len()+len(line.Text) > maxPromptBytes {
			return Prompt{}, fmt.Errorf("%s has more than %d bytes", path, maxPromptBytes)
		}
		source.WriteString(line.Text + "\n")
	}
	return parsePrompt(path, source.String())
}

// parsePrompt also tries the template on a sentence with terms and placeholders and on one
// without, since only that finds a misspelt field.
func parsePrompt(name, source string) (p Prompt, err error) {
	p.template, err = template.New(name).Parse(source)
	if err != nil {
		return p, err
	}
	plain := worker.Item{Source: "en", Target: "de", Text: probeText}
	full := worker.Item{Source: "en", Target: "de", Text: "Open X1.", Glossary: worker.NewGlossary(worker.Term{Source: "open", Target: "öffnen"})}
	for _, item := range []worker.Item{full, plain} {
		p.probe, err = p.execute(item)
		if err != nil {
			return p, err
		}
		if !strings.Contains(p.probe, item.Text) {
			return p, fmt.Errorf("%s needs {{.Text}} where the sentence goes", name)
		}
	}
	return p, nil
}

// render returns the message for an item. Its error leaves out the template's, which may quote the text.
func (p Prompt) render(item worker.Item) (string, error) {
	message, err := p.execute(item)
	if err != nil {
		return "", errors.New("the template of --openai-prompt fails on this sentence")
	}
	return message, nil
}

func (p Prompt) execute(item worker.Item) (string, error) {
	data := promptData{
		Text:   escapeControlTokens(item.Text),
		Source: languageName(item.Source), SourceCode: item.Source,
		Target: languageName(item.Target), TargetCode: item.Target,
		Placeholders: text.Placeholders(item.Text),
	}
	for _, term := range item.Glossary.Terms() {
		data.Terms = append(data.Terms, worker.Term{Source: escapeControlTokens(term.Source), Target: escapeControlTokens(term.Target)})
	}
	var message strings.Builder
	err := p.template.Execute(&message, data)
	return strings.TrimSpace(message.String()), err
}

func languageName(code string) string {
	return cmp.Or(display.English.Tags().Name(language.Raw.Make(code)), code)
}

// wordJoiner is a character that shows as nothing.
const wordJoiner = "\u2060"

// controlToken matches the start of what a server may read as the end of the user's message: <|im_end|>,
// <｜User｜>, <end_of_turn>, </s> or [/INST]. Servers look for those in the text as well as around it.
var controlToken = regexp.MustCompile(`(<)([|｜/\pL])|(\[)(/?[A-Z][A-Z_]+\])`)

// escapeControlTokens puts a word joiner inside each control token, which makes it ordinary text.
func escapeControlTokens(s string) string {
	return controlToken.ReplaceAllString(s, "${1}${3}"+wordJoiner+"${2}${4}")
}

// unescapeControlTokens takes those word joiners out of an answer.
func unescapeControlTokens(s string) string {
	return strings.NewReplacer("<"+wordJoiner, "<", "["+wordJoiner, "[").Replace(s)
}
