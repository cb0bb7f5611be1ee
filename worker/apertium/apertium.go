// Package apertium runs a language pair of Apertium, the rule-based translator, as an engine.
package apertium

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/worker"
)

// Prefix starts the name of each model, as in "apertium:eng-spa".
const Prefix = "apertium:"

// modeReader prints the pipeline of a mode. Apertium's own wrapper withholds its replies
// until its input ends.
const modeReader = "apertium-wblank-mode"

type engine struct {
	name   string
	pair   worker.Pair
	script string // the pipeline, as a shell command
}

// New returns an engine for an installed mode, such as "eng-spa", or for the path of a .mode file.
func New(ctx context.Context, mode string) (worker.Engine, error) {
	reader, err := exec.LookPath(modeReader)
	if err != nil {
		return nil, fmt.Errorf("%s%s needs Apertium, and %s is not on PATH: "+
			"on Debian, install apertium and a pair such as apertium-eng-spa", Prefix, mode, modeReader)
	}
	file, err := modeFile(reader, mode)
	if err != nil {
		return nil, err
	}
	pair, err := pairOf(strings.TrimSuffix(filepath.Base(file), ".mode"))
	if err != nil {
		return nil, err
	}
	script, err := exec.CommandContext(ctx, reader, "-z", file).Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", modeReader, file, err)
	}
	return engine{name: Prefix + mode, pair: pair, script: string(script)}, nil
}

func modeFile(reader, mode string) (string, error) {
	if filepath.Ext(mode) == ".mode" {
		file, err := filepath.Abs(mode)
		if err == nil {
			_, err = os.Stat(file)
		}
		return file, err
	}
	data := cmp.Or(os.Getenv("APERTIUM_DATADIR"), filepath.Join(filepath.Dir(reader), "..", "share", "apertium"))
	entries, _ := os.ReadDir(filepath.Join(data, "modes")) // If the folder cannot be read, no mode is installed.
	var installed []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".mode"); ok {
			installed = append(installed, name)
		}
	}
	if slices.Contains(installed, mode) {
		return filepath.Join(data, "modes", mode+".mode"), nil
	}
	return "", fmt.Errorf("there is no Apertium mode %q in %s, which has %q: install its pair, or set APERTIUM_DATADIR",
		mode, data, installed)
}

// pairOf reads a mode's name. What follows a language may be a region, as in eng_US, or else
// a variant that BCP 47 does not know.
func pairOf(mode string) (worker.Pair, error) {
	var tags []string
	for code := range strings.SplitSeq(mode, "-") {
		tag, err := lang.Parse(code)
		if err != nil {
			base, _, _ := strings.Cut(code, "_")
			tag, err = lang.Parse(base)
		}
		if err == nil {
			tags = append(tags, tag.String())
		}
	}
	if len(tags) != 2 || strings.Count(mode, "-") != 1 {
		return worker.Pair{}, fmt.Errorf("the Apertium mode %q is not named for two languages, as eng-spa is", mode)
	}
	return worker.Pair{Source: tags[0], Target: tags[1]}, nil
}

func (e engine) Name() string { return e.name }

func (e engine) Run(ctx context.Context, ready func(worker.Offer)) error {
	return runPipeline(ctx, e.script, func(p *pipeline) {
		// Its programs each take a core, so one pipeline is as fast as several.
		ready(worker.Offer{Slots: 1, Models: []worker.Model{{Name: e.name, Pairs: []worker.Pair{e.pair}}}, Translate: p.translate})
	})
}
