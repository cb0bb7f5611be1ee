package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/tarry/tarry/cmd/tarry/internal/openai"
	"github.com/tarry/tarry/internal/config"
)

func (f *engineFlags) registerOpenAI(flags *pflag.FlagSet) {
	c := &f.engines.OpenAI
	c.Key = strings.TrimSpace(os.Getenv(openai.KeyVariable))
	c.Calls = openai.DefaultCalls
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.SortFlags = false
	own.StringVar(&c.URL, "openai-url", "", "`URL` of the OpenAI-compatible server of --model openai:MODEL; its key is read from "+openai.KeyVariable)
	own.StringArrayVar(&c.Languages, "openai-languages", nil, "`languages` that its models translate between, as in en,de,fr")
	own.Var(config.Count(&c.Calls, 1), "openai-calls", "calls to that server at once, of which some are kept for urgent work")
	own.StringVar(&f.openAIPrompt, "openai-prompt", "", "`file` with a template that replaces the prompt")
	flags.AddFlagSet(own)
	f.openAIFlags = own
}

// loadOpenAI reads the prompt, and reports a flag that is wrong, missing or needless.
func (f *engineFlags) loadOpenAI() (err error) {
	if !f.engines.HasLanguageModel() {
		if name := f.givenOpenAIFlag(); name != "" {
			return fmt.Errorf("--%s needs a model of that server, as in --model %sqwen3:8b", name, openai.Prefix)
		}
		return nil
	}
	f.engines.OpenAI.Prompt, err = openai.ReadPrompt(f.openAIPrompt)
	if err != nil {
		return fmt.Errorf("--openai-prompt: %w", err)
	}
	_, err = f.engines.LanguageEngine(zap.NewNop())
	return err
}

// givenOpenAIFlag returns the name of one of those flags that is on the command line, or "". Variables
// and files do not count, because they may be meant for other commands too.
func (f *engineFlags) givenOpenAIFlag() (name string) {
	f.openAIFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && name == "" {
			name = flag.Name
		}
	})
	return name
}
