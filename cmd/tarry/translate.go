package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/lines"
)

// bulkPatience is above the queue's size, so that default traffic always passes it.
const bulkPatience = 1_000_000

type translateOptions struct {
	serverOptions
	request client.Request
	address string
	output  string
	jsonl   bool
}

func newTranslate() *cobra.Command {
	var o translateOptions
	cmd := &cobra.Command{
		Use:   "translate --to LANGUAGE [FILE...]",
		Short: "Translate files or standard input, line for line",
		Long: `Translate files or standard input, line for line and in input order.

A line that the engine fails on is reported and kept as it is, and the exit status is 1.
A line that is too long or is not text stops the command.
Without --server, a server runs inside the command, and takes the limits of tarry serve.`,
		Example: `  echo "Where is the railway station?" | tarry translate --to de
  tarry translate --to fr --server 127.0.0.1:50051 --output fr/ a.txt b.txt`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.request.Target, "to", "", "`language` to translate into, such as de (required)")
	flags.StringVar(&o.request.Source, "from", "", "`language` of the input (default: the only one served)")
	flags.Int32Var(&o.request.Patience, "patience", bulkPatience, "how many later sentences each lets in front; below 0 is urgent")
	flags.StringVarP(&o.output, "output", "o", "", "`path` to write: a file, or a folder that gets a file for each input")
	flags.BoolVar(&o.jsonl, "jsonl", false, "write a JSON object for each line")
	flags.StringVar(&o.address, "server", "", "`address` of a running server; --model then chooses among its models")
	o.registerInner(flags)
	return cmd
}

func (o *translateOptions) run(cmd *cobra.Command, files []string) error {
	if o.request.Target == "" {
		return errors.New("--to is required, as in: tarry translate --to de")
	}
	if _, err := lang.Parse(o.request.Target); err != nil {
		return fmt.Errorf("--to: %w", err)
	}
	if flags := cmd.Flags(); o.address != "" && (flags.Changed("engine") || flags.Changed("model") && len(o.builtin.Models) > 1) {
		return errors.New("--server has its own engines: leave out --engine, and choose at most one --model")
	}
	if len(files) == 0 {
		files = []string{"-"}
	}
	inputs, totalBytes, err := inputsOf(files, cmd.InOrStdin())
	if err != nil {
		return err
	}
	out, err := lines.NewOutput(o.output, files, cmd.OutOrStdout())
	if err != nil {
		return err
	}
	defer out.Discard()

	translate := func(c *client.Client) error {
		p := newPrinter(out, cmd.ErrOrStderr(), o.jsonl)
		if isTerminal(cmd.ErrOrStderr()) && (files[0] != "-" || !isTerminal(cmd.InOrStdin())) {
			p.showProgress(totalBytes)
		}
		return p.end(lines.Translate(cmd.Context(), c, o.request, inputs, p))
	}
	if o.address == "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "tarry: no --server given, so one runs inside this command")
		return o.withInnerServer(cmd.Context(), cmd.ErrOrStderr(), translate)
	}
	if cmd.Flags().Changed("model") { // a variable or a file names what a server loads
		o.request.Model = o.builtin.Models[0]
	}
	return withServer(o.address, translate)
}

// inputsOf checks that the files exist, before any work is done on the first. The total
// size is -1 if it is not known.
func inputsOf(files []string, stdin io.Reader) (inputs []lines.Input, totalBytes int64, err error) {
	for _, name := range files {
		input := lines.Input{Name: name, Open: func() (io.ReadCloser, error) { return os.Open(name) }}
		info, err := os.Stat(name)
		if name == "-" {
			input = lines.Input{Name: "standard input", Open: func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }}
			info, err = os.Stdin.Stat()
		}
		switch {
		case err != nil:
			return nil, 0, err
		case info.IsDir():
			return nil, 0, fmt.Errorf("%s is a folder; name the files in it", input.Name)
		case info.Mode().IsRegular() && totalBytes >= 0:
			totalBytes += info.Size()
		default:
			totalBytes = -1
		}
		inputs = append(inputs, input)
	}
	return inputs, totalBytes, nil
}
