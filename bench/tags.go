package main

import (
	"context"
	"fmt"
	"html"
	"log"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

var (
	tagNames   = []string{"b", "i", "u"}
	tagPattern = regexp.MustCompile(`</?[biu]>`)
	// namePattern matches a word that may be a name or a number.
	namePattern = regexp.MustCompile(`[\p{Lu}\d][\pL\d]*`)
	wordPattern = regexp.MustCompile(`[\pL\d]+`)
	escapeHTML  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
)

// tagRandomly returns a line as HTML, with 1 to 3 spans of 1 to 4 words in tags.
func tagRandomly(line string, random *rand.Rand) string {
	words := strings.Split(escapeHTML(line), " ")
	starts := random.Perm(len(words))[:min(1+random.IntN(len(tagNames)), len(words))]
	slices.Sort(starts)
	for i, start := range starts {
		end := min(start+1+random.IntN(4), len(words))
		if i+1 < len(starts) {
			end = min(end, starts[i+1])
		}
		words[start] = "<" + tagNames[i] + ">" + words[start]
		words[end-1] += "</" + tagNames[i] + ">"
	}
	return strings.Join(words, " ")
}

func withoutTags(s string) string { return html.UnescapeString(tagPattern.ReplaceAllString(s, "")) }

// insideTag returns all the text that is inside the tag.
func insideTag(s, name string) (inside string) {
	for _, opened := range strings.Split(s, "<"+name+">")[1:] {
		content, _, _ := strings.Cut(opened, "</"+name+">")
		inside += withoutTags(content) + " "
	}
	return inside
}

// namesInTags returns the % of tagged names and numbers that are inside the same tag in the translation.
// It counts those that each side has exactly once, except a line's first word.
func namesInTags(sources, translations []string, onMiss func(i int)) float64 {
	count := func(s, word string) int {
		return len(slices.DeleteFunc(wordPattern.FindAllString(s, -1), func(w string) bool { return w != word }))
	}
	all, inside := 0, 0
	for i, source := range sources {
		from, to := withoutTags(source), withoutTags(translations[i])
		for _, tag := range tagNames {
			for _, name := range namePattern.FindAllString(insideTag(source, tag), -1) {
				if strings.HasPrefix(from, name) || count(from, name) != 1 || count(to, name) != 1 {
					continue
				}
				all++
				if count(insideTag(translations[i], tag), name) > 0 {
					inside++
				} else {
					onMiss(i)
				}
			}
		}
	}
	return percent(inside, all)
}

// measureTags compares the corpus in HTML with and without tags, and with Bergamot's HTML mode if that is the peer.
func (b bench) measureTags(ctx context.Context, t task, s *service) error {
	random := rand.New(rand.NewPCG(1, 1))
	tagged := collect(t.corpus.texts(), func(line string) string { return tagRandomly(line, random) })
	replies, err := s.translateAll(ctx, slices.Concat(tagged, collect(t.corpus.texts(), escapeHTML)), tarryv1.Format_FORMAT_HTML)
	if err != nil {
		return err
	}
	ours, untagged := textsOf(replies[:len(tagged)]), textsOf(replies[len(tagged):])
	different := 0
	for i := range tagged {
		if withoutTags(ours[i]) != withoutTags(untagged[i]) {
			different++
			log.Printf("%s, other words: %s => %s <> %s", t.name, tagged[i], ours[i], untagged[i])
		}
	}
	fmt.Println(figureRow(t.name+": lines whose words change with tags", float64(different), atMost(0)))

	measure := t.name + ": % of tagged names and numbers inside their tags"
	ourScore := namesInTags(tagged, ours, func(i int) { log.Printf("%s, outside its tag: %s => %s", t.name, tagged[i], ours[i]) })
	fmt.Println(figureRow(measure, ourScore, atLeast(95)))
	if t.peer.script == "" {
		return nil
	}
	inHTML := maps.Clone(t.peer.bulk[0])
	inHTML["html"] = true
	p, err := b.startPeer(ctx, t.peer, inHTML)
	if err != nil {
		return err
	}
	defer p.stop()
	theirs, _, err := p.translate(tagged)
	if err != nil {
		return err
	}
	fmt.Println(scoreRow(measure+", minus Bergamot's", ourScore, namesInTags(tagged, theirs, func(int) {}), atLeast(0)))
	return nil
}
