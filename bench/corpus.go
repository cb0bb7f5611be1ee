package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tarry/tarry/internal/text"
)

// shortWords is the most words that a short sentence has.
const shortWords = 8

// A corpus is lines of text with their reference translations.
type corpus []line

// A line goes to Tarry whole. The peers get its sentences, so that all translate the same ones.
type line struct {
	text, reference string
	sentences       []string
}

func readCorpus(dir, source, target string) (corpus, error) {
	texts, err := readLines(filepath.Join(dir, source+".txt"))
	if err != nil {
		return nil, err
	}
	references, err := readLines(filepath.Join(dir, target+".txt"))
	if err != nil {
		return nil, err
	}
	if len(texts) != len(references) {
		return nil, fmt.Errorf("in %s, %s.txt has %d lines but %s.txt has %d", dir, source, len(texts), target, len(references))
	}
	c := make(corpus, len(texts))
	for i := range c {
		c[i] = line{text: texts[i], reference: references[i], sentences: text.Sentences(texts[i])}
	}
	if len(c.short()) == 0 {
		return nil, fmt.Errorf("in %s, %s.txt has no sentence of at most %d words", dir, source, shortWords)
	}
	return c, nil
}

func readLines(path string) (lines []string, err error) {
	content, err := os.ReadFile(path)
	for line := range strings.Lines(string(content)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines, err
}

// sample returns n of the items, evenly spaced, or all of them if n is zero or too large.
func sample[S ~[]T, T any](items S, n int) S {
	if n == 0 || n >= len(items) {
		return items
	}
	chosen := make(S, n)
	for i := range chosen {
		chosen[i] = items[i*len(items)/n]
	}
	return chosen
}

// partition divides the items into n parts, in rotation, so that the parts are alike.
func partition[S ~[]T, T any](items S, n int) []S {
	parts := make([]S, min(n, len(items)))
	for i, item := range items {
		parts[i%n] = append(parts[i%n], item)
	}
	return parts
}

func (c corpus) texts() []string {
	return collect(c, func(l line) string { return l.text })
}

func (c corpus) references() []string {
	return collect(c, func(l line) string { return l.reference })
}

func (c corpus) sentences() (all []string) {
	for _, l := range c {
		all = append(all, l.sentences...)
	}
	return all
}

// short returns the sentences that latency is measured on.
func (c corpus) short() []string { return urgentClass().Choose(c.sentences()) }

// join puts the translations of the sentences back on their lines.
func (c corpus) join(translations []string) []string {
	lines := make([]string, len(c))
	for i, l := range c {
		n := len(l.sentences)
		lines[i] = strings.Join(translations[:n], " ")
		translations = translations[n:]
	}
	return lines
}

// check fails unless each line has one line of translation.
func (c corpus) check(translations []string) error {
	if len(translations) != len(c) {
		return fmt.Errorf("%d lines came back as %d", len(c), len(translations))
	}
	for i, translation := range translations {
		if (translation == "") != (c[i].text == "") || strings.Contains(translation, "\n") {
			return fmt.Errorf("the line %q came back as %q", c[i].text, translation)
		}
	}
	return nil
}

func collect[T, U any](items []T, field func(T) U) []U {
	all := make([]U, len(items))
	for i, item := range items {
		all[i] = field(item)
	}
	return all
}
