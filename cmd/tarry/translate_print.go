package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/schollz/progressbar/v3"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/lines"
	"github.com/tarry/tarry/internal/refusal"
)

// A printer writes translations to the output, and remarks and progress to stderr.
type printer struct {
	out    *lines.Output
	stderr io.Writer
	json   *json.Encoder            // nil for plain text
	bar    *progressbar.ProgressBar // nil for none

	previous string // the latest translation

	failed    int  // lines, in all
	streak    int  // lines that have failed since the engine last translated one
	succeeded bool // the engine has translated a line
}

// maxStreak is how many lines may fail in a row before the fault is taken to be the
// engine's. Going on would fill the output with the untranslated source.
const maxStreak = 10

func newPrinter(out *lines.Output, stderr io.Writer, jsonl bool) *printer {
	p := &printer{out: out, stderr: stderr}
	if jsonl {
		p.json = json.NewEncoder(out)
		p.json.SetEscapeHTML(false)
	}
	return p
}

func (p *printer) showProgress(totalBytes int64) {
	if totalBytes == 0 {
		return
	}
	p.bar = newBar(p.stderr, totalBytes, progressbar.OptionSetDescription("translating"), progressbar.OptionShowBytes(true))
}

func (p *printer) Progress(bytes int) {
	if p.bar != nil {
		_ = p.bar.Add(bytes)
	}
}

// A record is one line of --jsonl output.
type record struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Input    string   `json:"input"`
	Text     string   `json:"text"`
	Source   string   `json:"source"`
	Target   string   `json:"target"`
	Model    string   `json:"model"`
	Warnings []string `json:"warnings,omitempty"`
	Error    string   `json:"error,omitempty"`
}

func (p *printer) Write(piece lines.Piece, reply client.Reply) error {
	if reply.Err != nil && !refusal.OfOneText(reply) {
		return reply.Err
	}
	line := piece.Line
	r := record{line.File, line.Number, line.Text, "", reply.Source, reply.Target, reply.Model, reply.Warnings, ""}
	if reply.Err != nil {
		reply.Text, r.Error = piece.Untranslated(), reply.Err.Error()
		p.remark(line, "not translated: "+r.Error)
		p.failed++
		if p.streak++; p.streak == maxStreak {
			return fmt.Errorf("stopping, as %d lines in a row have failed", maxStreak)
		}
	} else if reply.Model != "" {
		p.streak, p.succeeded = 0, true
	}
	for _, warning := range reply.Warnings {
		p.remark(line, "warning: "+warning)
	}

	if p.bar != nil && isTerminal(p.out.Stdout()) {
		_ = p.bar.Clear()
		defer p.bar.RenderBlank() //nolint:errcheck // The bar is decoration.
	}
	before, body, after := piece.Written(p.previous, reply.Text)
	if r.Text, p.previous = body, reply.Text; p.json != nil {
		return p.json.Encode(r)
	}
	_, err := io.WriteString(p.out, before+body+after)
	return err
}

func (p *printer) remark(line lines.Line, message string) {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	fmt.Fprintf(p.stderr, "tarry: %s: %s\n", line.Where(), message)
}

func (p *printer) Finish() error {
	if p.failed > 0 && !p.succeeded {
		return errors.New("stopping, as no line has been translated")
	}
	return p.out.Next()
}

// end takes the bar away, and returns the command's error.
func (p *printer) end(err error) error {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	if err == nil && p.failed > 0 {
		return fmt.Errorf("lines left untranslated: %d", p.failed)
	}
	return err
}
