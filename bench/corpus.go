package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tarry/tarry/internal/lines"
	"github.com/tarry/tarry/internal/text"
)

// A corpus is split beforehand, so that every contender gets the same sentences.
type corpus struct {
	sentences []string
	perLine   []int
}

func readCorpus(path string) (corpus, error) {
	input := lines.Input{Name: path, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
	var c corpus
	for line, err := range input.Read(128 << 10) {
		if err != nil {
			return corpus{}, err
		}
		sentences := text.Sentences(line.Text)
		c.sentences, c.perLine = append(c.sentences, sentences...), append(c.perLine, len(sentences))
	}
	if len(urgentClass().Choose(c.sentences)) == 0 {
		return corpus{}, fmt.Errorf("%s has no sentence that is short enough to be urgent", path)
	}
	return c, nil
}

// join puts the sentences' translations back on their lines.
func (c corpus) join(translations []string) string {
	var b strings.Builder
	for _, n := range c.perLine {
		b.WriteString(strings.Join(translations[:n], " ") + "\n")
		translations = translations[n:]
	}
	return b.String()
}
