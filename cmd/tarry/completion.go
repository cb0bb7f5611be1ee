package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/overlap"
	"github.com/tarry/tarry/worker/builtin"
)

// addCompletions tells shells what cmd and its subcommands take. Left alone, they would
// offer files everywhere.
func addCompletions(cmd *cobra.Command) {
	if !strings.Contains(cmd.Use, "FILE") && !strings.Contains(cmd.Use, "MODEL") {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, flags := range []*pflag.FlagSet{cmd.Flags(), cmd.PersistentFlags()} {
		flags.VisitAll(func(f *pflag.Flag) {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, completionOf(f)) // It fails only if the flag has one already.
		})
	}
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

var completionOfFlag = map[string]cobra.CompletionFunc{
	"backend":      oneOf(backends...),
	"compute-type": oneOf("int8", "int8_float32", "int8_float16", "int8_bfloat16", "int16", "float16", "bfloat16", "float32"),
	"device":       oneOf(devices...),
	"format":       oneOf(document.Formats()...),
	"log-level":    oneOf("debug", "info", "warn", "error"),
	"mode":         oneOf(jobspec.Incremental, jobspec.Full),
	"model":        completeModel,
	"policy":       oneOf(overlap.Policies()...),
}

// completionOf chooses a flag's completions by its name, or else by the name of its value in the help.
func completionOf(f *pflag.Flag) cobra.CompletionFunc {
	if completion, ok := completionOfFlag[f.Name]; ok {
		return completion
	}
	switch kind, _ := pflag.UnquoteUsage(f); kind {
	case "file", "path", "program", "command":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case "folder":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
	return cobra.NoFileCompletions
}

// completeModel offers "firefox" once it is begun. A shell offers files only if it is given nothing else.
func completeModel(_ *cobra.Command, _ []string, begun string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if begun != "" && strings.HasPrefix(builtin.Firefox, begun) { //nolint:gocritic // What was typed is the prefix.
		return []cobra.Completion{builtin.Firefox}, cobra.ShellCompDirectiveDefault
	}
	return nil, cobra.ShellCompDirectiveDefault
}

func oneOf[T ~string](values ...T) cobra.CompletionFunc {
	choices := make([]cobra.Completion, len(values))
	for i, v := range values {
		choices[i] = string(v)
	}
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// isCompletion reports whether cmd is one that a shell runs, as it starts or at a Tab.
func isCompletion(cmd *cobra.Command) bool {
	return cmd.Name() == cobra.ShellCompRequestCmd || cmd.HasParent() && cmd.Parent().Name() == "completion"
}
