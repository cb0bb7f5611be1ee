package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/internal/testmodel"
)

const (
	derivedTerms  = 200
	largeGlossary = 10_000
	// taggedLines is how many lines are translated with tags too.
	taggedLines = 200
)

// measureGlossary measures what a glossary does to each model's translations, and what a large one costs the faster model.
func (b bench) measureGlossary(ctx context.Context) error {
	t5, err := testmodel.T5Checkpoint(ctx)
	if err != nil {
		return err
	}
	ende, err := b.newTask("t5-small", t5, "en", "de", peer{}, 1)
	if err != nil {
		return err
	}
	enpt, err := b.tinyTask(ctx, "en", "pt")
	if err != nil {
		return err
	}
	if err := b.measureGlossaryCost(ctx); err != nil {
		return err
	}
	if err := b.measureTerms(ctx, enpt); err != nil {
		return err
	}
	return b.measureTerms(ctx, ende)
}

// termsOf derives a task's terms from its whole corpus, whatever -lines says.
func (b bench) termsOf(t task) ([]client.Term, error) {
	whole, err := readCorpus(b.ntrex, t.request.Source, t.request.Target)
	return deriveTerms(whole, derivedTerms), err
}

// with returns the service with a glossary that its client sends.
func (s service) with(terms []client.Term) *service {
	s.request.Glossary = glossary.New(terms)
	return &s
}

// measureTerms compares the lines that have a match, with and without the glossary.
func (b bench) measureTerms(ctx context.Context, t task) error {
	terms, err := b.termsOf(t)
	if err != nil {
		return err
	}
	g := glossary.New(terms)
	lines := slices.DeleteFunc(slices.Clone(t.corpus), func(l line) bool { return len(targetsOf(l, g)) == 0 })
	s, err := b.startTarry(ctx, t)
	if err != nil {
		return err
	}
	defer s.stop()

	var scores, matched, agreeing, cpu [2]float64
	for i, contender := range []*service{s.with(terms), s} {
		var result pass
		result, cpu[i], err = contender.timedBulk(ctx, lines)
		if err != nil {
			return err
		}
		scores[i], err = b.chrF(ctx, result.translations, lines.references())
		if err != nil {
			return err
		}
		matched[i] = percentWithTerms(lines, result.translations, g, i == 0)
		agreeing[i] = percentWithArticle(lines, result.translations, g, t.request.Target)
	}
	name := fmt.Sprintf("%s, %d terms, %d lines", t.name, len(terms), len(lines))
	fmt.Println(row{
		measure: name + ": % of matches that come out as their term, and without a glossary",
		ours:    fmt.Sprintf("%.2f", matched[0]), baseline: fmt.Sprintf("%.2f", matched[1]), target: atLeast(100).verdict(matched[0]),
	})
	fmt.Println(scoreRow(name+": chrF, minus that without", scores[0], scores[1], atLeast(0.01)))
	fmt.Println(scoreRow(name+": % of terms after an article that have the reference's, minus that without", agreeing[0], agreeing[1], target{}))
	fmt.Println(roundsRow(name+": sentences a CPU second / without", cpu[:1], cpu[1:], target{}))
	return measureTermsInTags(ctx, t, s.with(terms), sample(lines, taggedLines), g)
}

func measureTermsInTags(ctx context.Context, t task, s *service, lines corpus, g *glossary.Glossary) error {
	random := rand.New(rand.NewPCG(1, 1))
	replies, err := s.translateAll(ctx, collect(lines, func(l line) string { return tagRandomly(l.text, random) }), tarryv1.Format_FORMAT_HTML)
	if err != nil {
		return err
	}
	matched := percentWithTerms(lines, collect(textsOf(replies), withoutTags), g, true)
	fmt.Println(figureRow(fmt.Sprintf("%s, %d lines with random tags: %% of matches that come out as their term", t.name, len(lines)), matched, atLeast(100)))
	return nil
}

// targetsOf returns what each match in a line must come out as.
func targetsOf(l line, g *glossary.Glossary) (targets []string) {
	for _, sentence := range l.sentences {
		for _, match := range glossary.Find(sentence, g) {
			targets = append(targets, match.Target)
		}
	}
	return targets
}

// percentWithTerms returns the % of matches that have a word of their own in the translation. Its first letter may be a capital.
func percentWithTerms(lines corpus, translations []string, g *glossary.Glossary, logMisses bool) float64 {
	all, found := 0, 0
	for i, l := range lines {
		rest := translations[i]
		for _, target := range targetsOf(l, g) {
			all++
			letters := []rune(target)
			pattern := regexp.MustCompile(`(?:^|\PL)((?:` + string(letters[0]) + `|` + strings.ToUpper(string(letters[0])) + `)` + string(letters[1:]) + `)(?:\PL|$)`)
			if m := pattern.FindStringSubmatchIndex(rest); m != nil {
				found++
				rest = rest[:m[2]] + rest[m[3]:]
			} else if logMisses {
				log.Printf("lacks %s: %s => %s", target, l.text, translations[i])
			}
		}
	}
	return percent(found, all)
}

// articles include those that have merged with a preposition.
var articles = map[string][]string{
	"de": strings.Fields("der die das den dem des ein eine einen einem einer eines im am zum zur vom beim"),
	"pt": strings.Fields("o a os as um uma do da dos das no na nos nas ao à aos às pelo pela"),
}

// percentWithArticle returns how often a term has the same article as in the reference, where it has one on both sides.
func percentWithArticle(lines corpus, translations []string, g *glossary.Glossary, language string) float64 {
	articleBefore := func(target, s string) string {
		words := termPattern.FindAllString(s, -1)
		if i := slices.Index(words, target); i > 0 && slices.Contains(articles[language], strings.ToLower(words[i-1])) {
			return strings.ToLower(words[i-1])
		}
		return ""
	}
	all, same := 0, 0
	for i, l := range lines {
		for _, target := range targetsOf(l, g) {
			ours, theirs := articleBefore(target, translations[i]), articleBefore(target, l.reference)
			if ours == "" || theirs == "" {
				continue
			}
			all++
			if ours == theirs {
				same++
			}
		}
	}
	return percent(same, all)
}

// measureGlossaryCost compares bulk work with and without a large glossary. The search is paid for
// by every sentence. A term that the model does not choose by itself costs a second translation too.
func (b bench) measureGlossaryCost(ctx context.Context) error {
	t, err := b.tinyTask(ctx, "en", "pt")
	if err != nil {
		return err
	}
	terms, err := b.termsOf(t)
	if err != nil {
		return err
	}
	unmatched := padTerms(t.corpus, nil, largeGlossary)
	dir, err := os.MkdirTemp("", "tarry-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path, rows := filepath.Join(dir, "glossary.csv"), collect(unmatched, func(t client.Term) string { return t.Source + "," + t.Target + "\n" })
	if err := os.WriteFile(path, []byte(t.request.Source+","+t.request.Target+"\n"+strings.Join(rows, "")), 0o600); err != nil {
		return err
	}
	plain, err := b.startTarry(ctx, t)
	if err != nil {
		return err
	}
	defer plain.stop()
	withFile, err := b.startTarry(ctx, t, "--glossary", path)
	if err != nil {
		return err
	}
	defer withFile.stop()

	contenders := []struct {
		*service
		name         string
		target       target
		passes       []pass
		perCPUSecond []float64
	}{
		{service: plain},
		{service: withFile, name: "in the server, none of which match", target: atLeast(0.95)},
		{service: plain.with(unmatched), name: "in the client, none of which match", target: atLeast(0.95)},
		{service: plain.with(padTerms(t.corpus, terms, largeGlossary)), name: fmt.Sprintf("in the client, with the %d that match", len(terms)), target: atLeast(0.95)},
	}
	var turns []turn
	for i := range contenders {
		c := &contenders[i]
		turns = append(turns, func(int) error {
			result, perCPUSecond, err := c.timedBulk(ctx, t.corpus)
			c.passes, c.perCPUSecond = append(c.passes, result), append(c.perCPUSecond, perCPUSecond)
			return err
		})
	}
	if err := alternate(b.rounds, turns...); err != nil {
		return err
	}
	for _, c := range contenders[1:] {
		name := fmt.Sprintf("%s, %d terms %s", t.name, largeGlossary, c.name)
		fmt.Println(rateRow(name+": sentences/s / without", c.passes, contenders[0].passes, c.target))
		fmt.Println(roundsRow(name+": sentences a CPU second / without", c.perCPUSecond, contenders[0].perCPUSecond, c.target))
	}
	return nil
}

// timedBulk is like bulk, and also returns the sentences for each second of CPU time that this
// program and its servers took. Other work on the machine changes that little.
func (s *service) timedBulk(ctx context.Context, c corpus) (_ pass, perCPUSecond float64, _ error) {
	before, err := cpuSeconds(os.Getpid())
	if err != nil {
		return pass{}, 0, err
	}
	result, err := s.bulk(ctx, c)
	if err != nil {
		return pass{}, 0, err
	}
	after, err := cpuSeconds(os.Getpid())
	return result, float64(len(c.sentences())) / (after - before), err
}

// cpuSeconds adds up the CPU time of the processes in a tree.
func cpuSeconds(pid int) (seconds float64, _ error) {
	tree, err := processTree(pid)
	if err != nil {
		return 0, err
	}
	for _, p := range tree {
		stat, err := p.Stat()
		if err != nil {
			return 0, err
		}
		seconds += stat.CPUTime()
	}
	return seconds, nil
}
