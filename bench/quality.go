package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// compareQuality scores the translations of the task's parts, in their order. Tarry made them
// twice: alone, and while urgent work kept pausing it.
func (b bench) compareQuality(ctx context.Context, t task, alone, paused, theirs []string) error {
	references := slices.Concat(t.parts...).references()
	ourScore, err := b.chrF(ctx, alone, references)
	if err != nil {
		return err
	}
	theirScore, err := b.chrF(ctx, theirs, references)
	if err != nil {
		return err
	}
	measure := fmt.Sprintf("%s: chrF of %d lines, minus %s's", t.name, len(references), t.peer.name)
	fmt.Println(scoreRow(measure, ourScore, theirScore, atLeast(-0.3)))
	different := float64(countDifferent(alone, paused))
	fmt.Println(figureRow(t.name+": lines that came out differently beside urgent work", different, atMost(0)))
	return nil
}

func (b bench) chrF(ctx context.Context, translations, references []string) (float64, error) {
	scores, err := b.sacreBLEU(ctx, translations, references)
	if err != nil {
		return 0, err
	}
	return scores[0], nil
}

func (b bench) sentenceChrF(ctx context.Context, translations, references []string) ([]float64, error) {
	return b.sacreBLEU(ctx, translations, references, "--sentence-level")
}

// sacreBLEU returns the scores that the program prints, of which there is at least one.
func (b bench) sacreBLEU(ctx context.Context, translations, references []string, flags ...string) (scores []float64, _ error) {
	dir, err := os.MkdirTemp("", "tarry-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "references.txt")
	if err := os.WriteFile(path, []byte(strings.Join(references, "\n")+"\n"), 0o600); err != nil {
		return nil, err
	}

	cmd := b.pythonCommand(ctx, append([]string{"-m", "sacrebleu", path, "--metrics=chrf", "--score-only", "--width=2"}, flags...)...)
	cmd.Stdin = strings.NewReader(strings.Join(translations, "\n") + "\n")
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("sacrebleu: %w", err)
	}
	for line := range strings.SplitSeq(strings.TrimSpace(string(out)), "\n") {
		score, err := strconv.ParseFloat(line, 64)
		if err != nil {
			return nil, err
		}
		scores = append(scores, score)
	}
	return scores, nil
}

func countDifferent(a, b []string) (n int) {
	for i := range a {
		if a[i] != b[i] {
			n++
		}
	}
	return n
}
