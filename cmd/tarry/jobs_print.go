package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/overlap"
	"github.com/tarry/tarry/internal/simulate"
)

// show prints a call's response, unless the call failed.
func (o *jobsOptions) show(cmd *cobra.Command, response proto.Message, err error, text func() string) error {
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return printMessage(cmd.OutOrStdout(), response)
	}
	w := newTable(cmd.OutOrStdout())
	fmt.Fprint(w, text())
	return w.Flush()
}

// enumName spells an enum's value as the configuration does.
func enumName(value fmt.Stringer, prefix string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(value.String(), prefix)), "_", "-")
}

func stateOf(run *tarryv1.Run) string { return enumName(run.GetState(), "RUN_STATE_") }

func formatTime(t *timestamppb.Timestamp) string {
	if t == nil {
		return "-"
	}
	return t.AsTime().Local().Format(time.DateTime)
}

func durationOf(run *tarryv1.Run) string {
	if run.GetStarted() == nil || run.GetEnded() == nil {
		return "-"
	}
	return simulate.Short(run.GetEnded().AsTime().Sub(run.GetStarted().AsTime()))
}

// printable quotes text that has control characters, so that a file's name cannot control the terminal.
func printable(s string) string {
	if strings.ContainsFunc(s, unicode.IsControl) {
		return strconv.Quote(s)
	}
	return s
}

func jobsTable(jobs ...*tarryv1.Job) string {
	if len(jobs) == 0 {
		return "The configuration has no jobs.\n"
	}
	var b strings.Builder
	b.WriteString("JOB\tTARGETS\tOVERLAP\tSTATE\tNEXT TRIGGER\tLAST RUN\n")
	for _, j := range jobs {
		policy := overlap.Policy(enumName(j.GetOverlap(), "OVERLAP_"))
		rule := overlap.Rule{Policy: policy, Limit: int(j.GetLimit()), MaxWaiting: int(j.GetMaxWaiting())}
		fmt.Fprintf(&b, "%s\t%s\t%v\t%s\t%s\t%s\n",
			j.GetName(), strings.Join(j.GetTargets(), " "), rule, activityOf(j), formatTime(j.GetNextTrigger()), outcomeOf(j.GetLast()))
	}
	for _, j := range jobs {
		if j.GetStateError() != "" {
			fmt.Fprintf(&b, "\n%s cannot run: %s\n", j.GetName(), printable(j.GetStateError()))
		}
	}
	return b.String()
}

func activityOf(j *tarryv1.Job) string {
	if j.GetStateError() != "" {
		return "cannot run"
	}
	if j.GetHeldElsewhere() {
		return "held by another process"
	}
	var parts []string
	if j.GetPaused() {
		parts = append(parts, "paused")
	}
	for i, run := range j.GetActive() {
		if run.GetState() == tarryv1.RunState_RUN_STATE_WAITING {
			parts = append(parts, fmt.Sprintf("%d waiting", len(j.GetActive())-i))
			break
		}
		parts = append(parts, fmt.Sprintf("running (%d of %d files)", run.GetFilesDone(), run.GetFiles()))
	}
	return cmp.Or(strings.Join(parts, ", "), "idle")
}

// outcomeOf describes a job's last run, which may be nil.
func outcomeOf(run *tarryv1.Run) string {
	if run == nil {
		return "-"
	}
	parts := []string{formatTime(run.GetStarted()), stateOf(run)}
	if run.GetProblemCount() > 0 {
		parts = append(parts, problemsOf(run))
	}
	if run.GetWarningCount() > 0 {
		parts = append(parts, warningsOf(run))
	}
	return strings.Join(parts, ", ")
}

func problemsOf(run *tarryv1.Run) string {
	return english.Plural(int(run.GetProblemCount()), "problem", "")
}

func warningsOf(run *tarryv1.Run) string {
	return english.Plural(int(run.GetWarningCount()), "warning", "")
}

func historyTable(runs []*tarryv1.Run) string {
	if len(runs) == 0 {
		return "The job has not been triggered yet.\n"
	}
	var b strings.Builder
	b.WriteString("RUN\tMODE\tTRIGGER\tAT\tSTATE\tTOOK\tWRITTEN\tSENTENCES\tWARNINGS\tREASON\n")
	for _, run := range runs {
		reason := run.GetReason()
		if problems := run.GetProblems(); reason == "" && len(problems) > 0 {
			reason = fmt.Sprintf("%s, the first with %s: %s", problemsOf(run), problems[0].GetPath(), problems[0].GetMessage())
		}
		fmt.Fprintf(&b, "%d\t%s\t%s\t%s\t%s\t%s\t%d\t%d\t%d\t%s\n",
			run.GetId(), enumName(run.GetMode(), "RUN_MODE_"), enumName(run.GetTrigger(), "RUN_TRIGGER_"),
			formatTime(run.GetTriggered()), stateOf(run), durationOf(run),
			run.GetFilesWritten(), run.GetSentencesTranslated(), run.GetWarningCount(), printable(reason))
	}
	return b.String()
}

func runSummary(run *tarryv1.Run) string {
	s := fmt.Sprintf("Run %d of %s %s", run.GetId(), run.GetJob(), stateOf(run))
	if run.GetStarted() != nil {
		s += fmt.Sprintf(" after %s, with %d of %s written, %d deleted and %s translated", durationOf(run), run.GetFilesWritten(),
			english.Plural(int(run.GetFiles()), "file", ""), run.GetFilesDeleted(),
			english.Plural(int(run.GetSentencesTranslated()), "sentence", ""))
	}
	if run.GetCorrectionsLearned() > 0 {
		s += "; it learned " + english.Plural(int(run.GetCorrectionsLearned()), "correction", "")
	}
	if run.GetWarningCount() > 0 {
		s += " (" + warningsOf(run) + ")"
	}
	if run.GetReason() != "" {
		s += ": " + run.GetReason()
	}
	return s + ".\n"
}

func cancelSummary(name string, runs []*tarryv1.Run) string {
	if len(runs) == 0 {
		return fmt.Sprintf("No such run of %s is running or waiting.\n", name)
	}
	var b strings.Builder
	for _, run := range runs {
		b.WriteString(runSummary(run))
	}
	return b.String()
}

func printFileProblems(w io.Writer, run *tarryv1.Run) {
	list := func(kind string, found []*tarryv1.FileProblem, count uint32) {
		for _, f := range found {
			fmt.Fprintf(w, "tarry: %s: %s: %s\n", kind, printable(f.GetPath()), withCode(f.GetMessage(), f.GetWarningCode()))
		}
		if more := int(count) - len(found); more > 0 {
			fmt.Fprintf(w, "tarry: and %s\n", english.Plural(more, "more "+kind, ""))
		}
	}
	list("warning", run.GetWarnings(), run.GetWarningCount())
	list("problem", run.GetProblems(), run.GetProblemCount())
}
