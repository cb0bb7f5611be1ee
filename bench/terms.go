package main

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/client"
)

const (
	// A term is in at least minTermLines lines, and has at least minTermLetters letters on each side.
	minTermLines   = 3
	minTermLetters = 4
)

var (
	termPattern = regexp.MustCompile(`[\pL\d]+(?:-[\pL\d]+)*`)
	// nounPattern matches the last word of what looks like an English noun phrase.
	nounPattern = regexp.MustCompile(`\b(?:[Tt]he|[Aa]n?|his|her|its|their) (?:\pL+ )??(\p{Ll}+)(?:[,.]| (?:of|in|for|and|is|was|were|has|have) )`)
)

// deriveTerms takes n terms from an English corpus and its references, with no look at any model's
// translation. Each noun is paired with the word of the references that is most nearly in the
// same lines, by Dice's coefficient, and the pairs that agree best are taken.
func deriveTerms(c corpus, n int) []client.Term {
	nouns := make(map[string][]int) // the lines that each is in
	for _, l := range c {
		for _, m := range nounPattern.FindAllStringSubmatch(l.text, -1) {
			nouns[m[1]] = nil
		}
	}
	linesWith := make(map[string]int) // by word of the references
	isEnglish := make(map[string]bool)
	for i, l := range c {
		for _, word := range distinctWords(l.text) {
			isEnglish[word] = true
			if lines, isNoun := nouns[word]; isNoun {
				nouns[word] = append(lines, i)
			}
		}
		for _, word := range distinctWords(l.reference) {
			linesWith[word]++
		}
	}

	type pair struct {
		client.Term
		dice float64
	}
	byDice := func(a, b pair) int {
		return cmp.Or(cmp.Compare(b.dice, a.dice), strings.Compare(a.Source, b.Source), strings.Compare(a.Target, b.Target))
	}
	var pairs []pair
	for noun, lines := range nouns {
		var candidates []pair
		for word, shared := range c.countReferenceWords(lines) {
			if word == noun || !isEnglish[word] { // Otherwise it is a name from the same story.
				dice := 2 * float64(shared) / float64(len(lines)+linesWith[word])
				candidates = append(candidates, pair{client.Term{Source: noun, Target: word}, dice})
			}
		}
		slices.SortFunc(candidates, byDice)
		if len(lines) >= minTermLines && len(candidates) > 1 && candidates[0].dice > candidates[1].dice {
			pairs = append(pairs, candidates[0])
		}
	}
	slices.SortFunc(pairs, byDice)
	return collect(pairs[:min(n, len(pairs))], func(p pair) client.Term { return p.Term })
}

// countReferenceWords returns, for each word, how many of some lines have it in their references.
func (c corpus) countReferenceWords(lines []int) map[string]int {
	counts := make(map[string]int)
	for _, i := range lines {
		for _, word := range distinctWords(c[i].reference) {
			counts[word]++
		}
	}
	return counts
}

func distinctWords(s string) []string {
	words := slices.DeleteFunc(termPattern.FindAllString(s, -1), func(w string) bool { return len([]rune(w)) < minTermLetters })
	slices.Sort(words)
	return slices.Compact(words)
}

// padTerms adds terms until there are n. Each is two of the corpus's words that are never next to
// each other in it, so a search must look at them, but they do not match.
func padTerms(c corpus, terms []client.Term, n int) []client.Term {
	whole := strings.ToLower(strings.Join(strings.Fields(strings.Join(c.texts(), " ")), " "))
	words := distinctWords(whole)
	added := make(map[string]bool)
	for step := 1; len(terms)+len(added) < n && step < len(words); step++ {
		for i := 0; i+step < len(words) && len(terms)+len(added) < n; i++ {
			if phrase := words[i] + " " + words[i+step]; !strings.Contains(whole, phrase) {
				added[phrase] = true
			}
		}
	}
	return slices.Concat(terms, collect(slices.Sorted(maps.Keys(added)), func(s string) client.Term { return client.Term{Source: s} }))
}
