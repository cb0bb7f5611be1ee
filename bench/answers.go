package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/testmodel"
	"github.com/tarry/tarry/internal/warning"
)

// shortStrings are interface strings and subtitle lines in English, one a line.
//
//go:embed short_strings.txt
var shortStrings string

// measureAnswers measures how far each model's answers can be trusted. It logs the lines that count against it.
func (b bench) measureAnswers(ctx context.Context) error {
	t5, err := testmodel.T5Checkpoint(ctx)
	if err != nil {
		return err
	}
	enpt, err := b.tinyTask(ctx, "en", "pt")
	if err != nil {
		return err
	}
	pten, err := b.tinyTask(ctx, "pt", "en")
	if err != nil {
		return err
	}
	ende, err := b.newTask("t5-small", t5, "en", "de", peer{}, 1)
	if err != nil {
		return err
	}

	english := strings.Split(strings.TrimSpace(shortStrings), "\n")
	portuguese, err := b.measureModelsAnswers(ctx, enpt, english)
	if err != nil {
		return err
	}
	if _, err := b.measureModelsAnswers(ctx, pten, portuguese); err != nil {
		return err
	}
	_, err = b.measureModelsAnswers(ctx, ende, english)
	return err
}

// measureModelsAnswers returns the translations of the short strings.
func (b bench) measureModelsAnswers(ctx context.Context, t task, short []string) ([]string, error) {
	s, err := startService(ctx, t.request, b.serveCommand("--model", t.model)...)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	plain, err := s.translateAll(ctx, t.corpus.texts(), tarryv1.Format_FORMAT_TEXT)
	if err != nil {
		return nil, err
	}
	if err := b.measureWarnings(ctx, t, plain); err != nil {
		return nil, err
	}
	if err := b.measureTags(ctx, t, s); err != nil {
		return nil, err
	}
	replies, err := s.translateAll(ctx, short, tarryv1.Format_FORMAT_TEXT)
	if err != nil {
		return nil, err
	}
	measureShortStrings(t, short, replies)
	return textsOf(replies), nil
}

func (s *service) translateAll(ctx context.Context, texts []string, format tarryv1.Format) ([]client.Reply, error) {
	const atOnce = 256
	replies := make([]client.Reply, len(texts))
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(atOnce)
	for i, text := range texts {
		request := s.request
		request.Text, request.Format = text, format
		calls.Go(func() (err error) {
			replies[i], err = s.client.Translate(ctx, request)
			return err
		})
	}
	return replies, calls.Wait()
}

func textsOf(replies []client.Reply) []string {
	return collect(replies, func(r client.Reply) string { return r.Text })
}

func (b bench) measureWarnings(ctx context.Context, t task, replies []client.Reply) error {
	total, err := b.chrF(ctx, textsOf(replies), t.corpus.references())
	if err != nil {
		return err
	}
	scores, err := b.sentenceChrF(ctx, textsOf(replies), t.corpus.references())
	if err != nil {
		return err
	}
	sorted := slices.Sorted(slices.Values(scores))
	var percentiles []float64
	changed := 0
	for i, reply := range replies {
		switch source := t.corpus[i].text; {
		case len(reply.Warnings) > 0:
			below, _ := slices.BinarySearch(sorted, scores[i])
			percentiles = append(percentiles, percent(below, len(sorted)))
			log.Printf("%s, flagged %s: %s => %s", t.name, collect(reply.WarningCodes, warning.Name), source, reply.Text)
		case !slices.Equal(digitStrings(source), digitStrings(reply.Text)):
			changed++
			log.Printf("%s, other digits: %s => %s", t.name, source, reply.Text)
		}
	}
	fmt.Println(figureRow(t.name+": lines with other digits and no warning, of which some are only reworded", float64(changed), target{}))
	fmt.Println(figureRow(t.name+": % of lines flagged", percent(len(percentiles), len(replies)), atMost(1)))
	if len(percentiles) > 0 {
		fmt.Println(figureRow(t.name+": the median flagged line's percentile by chrF", median(percentiles), target{}))
	}
	fmt.Println(row{measure: t.name + ": chrF", ours: fmt.Sprintf("%.2f", total)})
	return nil
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

var numberPattern = regexp.MustCompile(`\d+(?:[.,]\d+|[ \x{A0}\x{202F}]\d{3}\b)*`)

// digitStrings returns the set of a text's numbers, without their separators. It knows nothing of
// the server's own check, so it also tells 3 p.m. from 15 Uhr.
func digitStrings(s string) []string {
	numbers := collect(numberPattern.FindAllString(s, -1), func(n string) string {
		return strings.Join(strings.FieldsFunc(n, func(r rune) bool { return r < '0' || r > '9' }), "")
	})
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func measureShortStrings(t task, sources []string, replies []client.Reply) {
	damaged, flagged := 0, 0
	for i, reply := range replies {
		isNew := func(n string) bool { return !slices.Contains(digitStrings(sources[i]), n) }
		if slices.ContainsFunc(digitStrings(reply.Text), isNew) || mostOfAWord(reply.Text) > mostOfAWord(sources[i])+1 {
			damaged++
			log.Printf("%s, short and damaged: %s => %s", t.name, sources[i], reply.Text)
		}
		if len(reply.Warnings) > 0 {
			flagged++
			log.Printf("%s, short and flagged %s: %s => %s", t.name, collect(reply.WarningCodes, warning.Name), sources[i], reply.Text)
		}
	}
	measure := fmt.Sprintf("%s: of %d short strings, those", t.name, len(sources))
	fmt.Println(figureRow(measure+" with a loop or a new number", float64(damaged), atMost(0)))
	fmt.Println(figureRow(measure+" flagged", float64(flagged), target{}))
}

// mostOfAWord returns how often a text has its most frequent word.
func mostOfAWord(s string) (most int) {
	counts := make(map[string]int)
	for word := range strings.FieldsSeq(strings.ToLower(s)) {
		word = strings.TrimRight(word, ".,!?")
		counts[word]++
		most = max(most, counts[word])
	}
	return most
}
