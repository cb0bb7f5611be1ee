package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/internal/textfile"
)

const bulkPatience = jobspec.DefaultPatience

type translateOptions struct {
	clientFlags
	read     textfile.Options
	texts    []string
	glossary string
	output   string
	jsonl    bool
	strict   bool
}

func newTranslate() *cobra.Command {
	var o translateOptions
	cmd := &cobra.Command{
		Use:   "translate --to LANGUAGE [FILE... | --text TEXT]",
		Short: "Translate " + document.FormatNames(),
		Long: `Translate files, standard input or --text, in input order. Only prose changes: layout, markup, code,
addresses and placeholders stay as they are. The output is UTF-8.

What the engine fails on is reported and kept as it is, and the exit status is 1.
A doubtful translation is written with a warning, which --strict makes a failure too.
A line that is too long or is not text stops the command.
Without --server, a server runs inside the command, and takes the limits of tarry serve.`,
		Example: `  tarry translate --to de --text "Where is the railway station?"
  tarry translate --to fr --server 127.0.0.1:50051 --output fr/ guide.md index.html film.srt`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&o.texts, "text", nil, "`text` to translate, in place of files; repeatable")
	flags.Int32Var(&o.request.Patience, "patience", bulkPatience, "how many later sentences each lets in front; below 0 is urgent")
	flags.StringVarP(&o.output, "output", "o", "", "`path` to write: a file, or a folder that gets a file for each input")
	flags.StringVar(&o.glossary, "glossary", "", "CSV or TSV `file` of terms that the translation must use")
	flags.BoolVar(&o.jsonl, "jsonl", false, "write a JSON object for each line, or each sentence of a document")
	addStrictFlag(flags, &o.strict)
	flags.Var(config.Parsed(&o.read.Format, document.ParseFormat), "format",
		"`kind` of input: "+document.FormatNames()+" (default: by extension, or else text)")
	flags.Func("encoding", "`name` of the input's encoding, such as windows-1252 (default: utf-8, or what the file declares)",
		func(name string) (err error) {
			o.read.Encoding, err = textfile.ParseEncoding(name)
			return err
		})
	flags.BoolVar(&o.read.Lines, "lines", false, "end a sentence at every line break, even if it seems to go on")
	o.register(flags, "")
	return cmd
}

func (o *translateOptions) run(cmd *cobra.Command, args []string) error {
	if err := o.loadRequest(cmd.Flags()); err != nil {
		return err
	}
	if err := o.loadGlossary(); err != nil {
		return fmt.Errorf("--glossary: %w", err)
	}
	inputs, files, totalBytes, err := o.inputs(args, cmd.InOrStdin())
	if err != nil {
		return err
	}
	out, err := textfile.NewOutput(o.output, files, cmd.OutOrStdout())
	if err != nil {
		return err
	}
	defer out.Discard()
	if err := o.checkFormats(files, inputs, out); err != nil {
		return err
	}

	o.fallBackOnFirefox(cmd.ErrOrStderr())
	return o.connect(cmd, func(c *client.Client) error {
		status, err := c.Status(cmd.Context())
		if err != nil {
			return err
		}
		o.clampPatience(cmd, status.GetRights())
		p := newPrinter(out, cmd.ErrOrStderr(), o.jsonl, totalBytes)
		err = p.end(o.translate(cmd.Context(), c, inputs, int(status.GetLimits().GetMaxTextBytes()), p))
		if err == nil && o.strict {
			return strictError(p.warnings.aboutTranslations)
		}
		return err
	})
}

// checkFormats refuses what cannot be translated or written, before any work is done on the first input.
func (o *translateOptions) checkFormats(files []string, inputs []textfile.Input, out *textfile.Output) (err error) {
	for i, input := range inputs {
		format := cmp.Or(input.Format, document.FormatOf(input.Name))
		if !input.Live && files[i] != "-" { // The others can be read only once.
			format, err = input.DetectFormat()
		}
		switch {
		case err != nil:
			return withFormatAdvice(err)
		case !format.IsArchive() || o.jsonl:
		case isTerminal(out.Stdout()):
			return fmt.Errorf("%s is binary, so its translation is not written to a terminal; name a file with --output", input.Name)
		case out.IsShared():
			return fmt.Errorf("%s is binary, so its translation cannot share a file with others; name a folder with --output", input.Name)
		}
	}
	return nil
}

func withFormatAdvice(err error) error {
	if errors.Is(err, document.ErrUnsupported) {
		return fmt.Errorf("%w. To translate it as plain text all the same, pass --format text", err)
	}
	return err
}

// loadGlossary has each request bring the terms that its text needs, which works with any server.
func (o *translateOptions) loadGlossary() error {
	file, err := glossary.Load(o.glossary)
	if file == nil {
		return err
	}
	o.request.Glossary, err = file.For(o.request.Source, o.request.Target)
	return err
}

// translate sends the inputs through one pipeline, and has the printer write their translations.
func (o *translateOptions) translate(ctx context.Context, c *client.Client, inputs []textfile.Input, maxBytes int, p *printer) error {
	detector, err := pipeline.NewDetector(ctx, c, o.request.Source)
	if err != nil {
		return err
	}
	return pipeline.New(c).Run(ctx, func(ctx context.Context, send func(*pipeline.Document) error) error {
		for _, input := range inputs {
			input.Source, input.Target = o.request.Source, o.request.Target
			file, err := pipeline.Open(ctx, input, maxBytes)
			if err != nil {
				return withFormatAdvice(err)
			}
			err = send(&pipeline.Document{
				Request: file.WithSource(o.request, detector),
				Pieces:  file.Pieces,
				Bytes:   file.Bytes,
				OnReply: p.advance,
				InOrder: func(piece pipeline.Piece, reply client.Reply) error { return p.write(input.Name, file, piece, reply) },
				OnEnd:   func() error { return p.finishFile(input.Name, file) },
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// clampPatience fits the patience to the API key, so that the server need not warn of each line.
func (o *translateOptions) clampPatience(cmd *cobra.Command, rights *tarryv1.Rights) {
	switch {
	case rights == nil:
	case o.request.Patience == bulkPatience && !cmd.Flags().Changed("patience"):
		o.request.Patience = access.BulkPatience(bulkPatience, rights)
	case o.request.Patience < rights.GetMinPatience():
		o.request.Patience = rights.GetMinPatience()
		fmt.Fprintf(cmd.ErrOrStderr(), "tarry: warning: --patience is raised to %d, the least that this API key may ask for\n",
			o.request.Patience)
	}
	o.request.ExplicitPatience = true
}
