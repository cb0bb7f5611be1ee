package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"github.com/schollz/progressbar/v3"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/internal/textfile"
	"github.com/tarry/tarry/internal/warning"
)

// A printer writes translations to the output, and remarks and progress to stderr.
type printer struct {
	out    *textfile.Output
	stderr io.Writer
	json   *json.Encoder // nil for plain text

	bar           *progressbar.ProgressBar // may be invisible
	barOverOutput bool                     // the bar and the output are both on a terminal

	translations []string // of the current file, if it is written whole
	warnings     warningTally

	failed       int    // lines, in all
	failedInARow int    // lines that have failed since the engine last translated one
	succeeded    bool   // the engine has translated a line
	firstFailure string // its file, line and cause
}

// maxFailedInARow stops a command whose engine refuses everything. Going on would fill the
// output with the untranslated source.
const maxFailedInARow = 10

// newPrinter shows a progress bar if stderr is a terminal, unless totalBytes is 0.
func newPrinter(out *textfile.Output, stderr io.Writer, jsonl bool, totalBytes int64) *printer {
	showBar := isTerminal(stderr) && totalBytes != 0
	p := &printer{out: out, stderr: stderr, barOverOutput: showBar && isTerminal(out.Stdout())}
	p.bar = newBar(stderr, totalBytes,
		progressbar.OptionSetVisibility(showBar), progressbar.OptionSetDescription("translating"), progressbar.OptionShowBytes(true))
	if jsonl {
		p.json = json.NewEncoder(out)
		p.json.SetEscapeHTML(false)
	}
	return p
}

func (p *printer) advance(piece pipeline.Piece, _ client.Reply) error {
	_ = p.bar.Add(piece.Bytes)
	return nil
}

// A record is one line of --jsonl output.
type record struct {
	File         string   `json:"file"`
	Line         int      `json:"line"`
	Input        string   `json:"input"`
	Text         string   `json:"text"`
	Source       string   `json:"source"`
	Target       string   `json:"target"`
	Model        string   `json:"model"`
	Warnings     []string `json:"warnings,omitempty"`
	WarningCodes []string `json:"warning_codes,omitempty"`
	Error        string   `json:"error,omitempty"`
}

func (p *printer) write(name string, file pipeline.File, piece pipeline.Piece, reply client.Reply) error {
	if err := pipeline.Fatal(reply.Err); err != nil {
		return err
	}
	where := name + ", " + piece.Where()
	r := record{
		File: name, Line: piece.Line, Input: piece.Original,
		Source: reply.Source, Target: reply.Target, Model: reply.Model,
	}
	if reply.Err != nil {
		reply.Text = piece.Text
		r.Error = reply.Err.Error()
		p.report(where, "not translated: "+r.Error)
		p.firstFailure = cmp.Or(p.firstFailure, where+": "+r.Error)
		p.failed++
		p.failedInARow++
		if p.failedInARow == maxFailedInARow {
			return p.failure("stopping, as %d lines in a row have failed", maxFailedInARow)
		}
	} else if reply.Model != "" {
		p.failedInARow = 0
		p.succeeded = true
	}
	warnings := warning.FromReply(reply.Warnings, reply.WarningCodes)
	r.Warnings, r.WarningCodes = warning.ForEngine(warnings)
	for _, w := range warnings {
		p.report(where, "warning: "+withCode(w.Text, w.Code))
		p.warnings.add(w)
	}

	switch {
	case p.json != nil:
		r.Text = piece.Render(reply.Text)
		defer p.hideBar()()
		return p.json.Encode(r)
	case file.Join != nil:
		p.translations = append(p.translations, reply.Text)
		return nil
	}
	defer p.hideBar()()
	_, err := io.WriteString(p.out, reply.Text+piece.End)
	return err
}

// hideBar takes the bar out of the output's way, and returns a function that shows it again.
func (p *printer) hideBar() (show func()) {
	if !p.barOverOutput {
		return func() {}
	}
	_ = p.bar.Clear()
	return func() { _ = p.bar.RenderBlank() }
}

func (p *printer) report(where, message string) {
	_ = p.bar.Clear()
	fmt.Fprintf(p.stderr, "tarry: %s: %s\n", where, message)
}

// failure returns an error that ends the command. It repeats the first failure, which may have scrolled away.
func (p *printer) failure(format string, args ...any) error {
	return fmt.Errorf("%s; the first failure was at %s", fmt.Sprintf(format, args...), p.firstFailure)
}

// finishFile ends a file's output. One that was not streamed is written now.
func (p *printer) finishFile(name string, file pipeline.File) error {
	if p.failed > 0 && !p.succeeded {
		return p.failure("stopping, as no line has been translated")
	}
	if file.Join != nil && p.json == nil {
		output, err := file.Join(p.translations)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		p.translations = nil
		defer p.hideBar()()
		if _, err := p.out.Write(output); err != nil {
			return err
		}
	}
	return p.out.Next()
}

// end takes the bar away, counts the warnings, and returns the command's error.
func (p *printer) end(err error) error {
	_ = p.bar.Clear()
	if p.warnings.total > 0 {
		fmt.Fprintln(p.stderr, "tarry:", p.warnings.summary())
	}
	if err == nil && p.failed > 0 {
		return p.failure("lines left untranslated: %d", p.failed)
	}
	return err
}
