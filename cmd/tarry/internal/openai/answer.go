package openai

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/worker"
)

const finishLength = "length"

var (
	errCutOff   = errors.New("the model's answer was cut off at its limit of tokens")
	errFiltered = errors.New("the server's content filter withheld the answer")
	errRefused  = errors.New("the model refused to translate it")
	errEmpty    = errors.New("the model's answer has no translation")
)

var (
	// Reasoning that the server has left in the content runs up to its last closing tag. The opening
	// tag may be missing, because some chat templates write it for the model.
	closedReasoning = regexp.MustCompile(`(?is)^.*(</(think|thinking|reasoning)>|\[/THINK\])`)
	openReasoning   = regexp.MustCompile(`(?i)^\s*(<(think|thinking|reasoning)>|\[THINK\])`)

	// refusal matches the English words with which models decline a task. Few servers mark a refusal.
	refusal = regexp.MustCompile(`(?i)^((I['’]m |I am )?sorry|I apologi[sz]e|unfortunately|as an AI[\w ]*)?[,.]? ?(but )?` +
		`I( can['’]t| cannot| can not| won['’]t| will not|(['’]m| am) (unable|not able) to) (help|assist|translate|comply|fulfil|provide)`)
)

func (c choice) hasReasoning() bool {
	m := c.Message
	isHidden := c.FinishReason == finishLength && m.Content == "" // The tokens went on something that is not shown.
	return isHidden || m.Reasoning+m.ReasoningContent != "" || closedReasoning.MatchString(m.Content) || openReasoning.MatchString(m.Content)
}

// err returns why the server says that the reply is not a whole answer, or nil.
func (c choice) err() error {
	if c.Message.Refusal != "" {
		return errRefused
	}
	switch c.FinishReason {
	case "stop", "eos", "":
		return nil
	case finishLength:
		return errCutOff
	case "content_filter":
		return errFiltered
	}
	return fmt.Errorf("the model's answer ended early, with the finish_reason %.32q", c.FinishReason)
}

// resultOf returns the translation that is in a reply, or why there is none.
func resultOf(item worker.Item, reply choice) worker.Result {
	if err := reply.err(); err != nil {
		return worker.Result{Err: err}
	}
	answer := reply.Message.Content
	if !closedReasoning.MatchString(item.Text) && !openReasoning.MatchString(item.Text) {
		answer = closedReasoning.ReplaceAllString(answer, "")
		if openReasoning.MatchString(answer) {
			return worker.Result{Err: errEmpty}
		}
	}
	translation, isUnsure := extractTranslation(item, unescapeControlTokens(answer))
	seemsRefusal := (refusal.MatchString(translation) || refusal.MatchString(strings.TrimSpace(answer))) && !refusal.MatchString(item.Text)
	switch {
	case translation == "":
		return worker.Result{Err: errEmpty}
	case seemsRefusal && !isEnglish(item.Target):
		return worker.Result{Err: errRefused}
	case seemsRefusal: // It may as well be what the source says.
		return withWarning(translation, "the model's answer may be a refusal, and not a translation")
	case isUnsure:
		return withWarning(translation, "the model's answer seems to have remarks, so the translation may lack a part or include one")
	}
	return worker.Result{Text: translation}
}

func withWarning(translation, message string) worker.Result {
	return worker.Result{Text: translation, Warnings: []string{message}, WarningCodes: []string{warning.Name(warning.LowConfidence)}}
}

func isEnglish(code string) bool {
	tag, err := lang.Parse(code)
	return err == nil && tag.Broad() == lang.English
}
