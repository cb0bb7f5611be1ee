package document

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/texttest"
)

func TestOptionsDecideWhereSentencesEnd(t *testing.T) {
	asXML := func(rules TagRules) Options { return Options{Format: XML, Tags: rules} }
	asHTML := func(rules TagRules) Options { return Options{Format: HTML, Tags: rules} }
	for _, c := range []struct {
		options Options
		source  string
		want    string // the sentences, with | between them
	}{
		{asXML(TagRules{}), `<?xml version="1.0"?><d><t>A title</t><p a="b>c">Press <i>go <b>on</b></i> now</p></d>`, "A title|Press <g1>go <g2>on</g2></g1> now"},
		{asXML(TagRules{}), `Hello <x id="1"></x> and <y/>, R&amp;D<!-- no --> too`, "Hello {1} and {2}, R&D<x3/> too"},
		{asXML(TagRules{}), "<p>One line<br/>Another line</p>", "One line|Another line"},
		{asXML(TagRules{}), "<p><![CDATA[A & <b>c</b> d]]></p>", "A & <g1>c</g1> d"},
		{asXML(TagRules{}), "<p>It has </p><p>two parts</p>", "It has|two parts"},
		{asXML(TagRules{NonSplitting: []string{"w:r"}}), "<p><w:r><t>It has </t></w:r>\n<w:r>two</w:r></p>", "<g1><g2>It has </g2></g1> <g3>two</g3>"},
		{asXML(TagRules{Splitting: []string{"s"}}), "It has <s>two</s> parts", "It has|two|parts"},
		{asXML(TagRules{NoOutline: true, Splitting: []string{"p"}}), "<p><a>It has</a> <b>two</b></p><p>More</p>", "<g1>It has</g1> <g2>two</g2>|More"},
		{asXML(TagRules{Ignored: []string{"k"}}), "<d><k>Not this</k><p>Keep <k>this. <b>And</b> that</k> here</p></d>", "Keep {1} here"},
		{asXML(TagRules{Ignored: []string{"K"}}), "<k>Case matters</k>", "Case matters"},
		{Options{Format: XML, Lines: true}, "<p>It has\ntwo parts</p>", "It has|two parts"},
		{Options{Format: XML}, "<p>It has\nOne part</p>", "It has One part"},
		{Options{Format: XML, NoSplit: true}, "<p>One. Two.</p><p>Three.</p>", "One. Two.|Three."},
		{asHTML(TagRules{Ignored: []string{"b"}}), "<p>Keep <b>this</b> here</p>", "Keep {1} here"},
		{asHTML(TagRules{Splitting: []string{"b"}}), "<p>It has <b>three</b> parts</p>", "It has|three|parts"},
		{asHTML(TagRules{NonSplitting: []string{"div", "br"}}), "It has <div>one</div><br>Part", "It has <g1>one</g1> Part"},
		{Options{Unwrap: true}, "Dear Ann\r\nThank You. Bye.\r\n\r\nNext", "Dear Ann Thank You.|Bye.|Next"},
		{Options{NoSplit: true}, "One. Two.", "One. Two."},
		{Options{NoSplit: true, Unwrap: true}, " One.\nTwo.\n\nThree. ", "One. Two.|Three."},
	} {
		doc, err := Parse(c.source, c.options)
		if err != nil {
			t.Fatalf("%q: %v", c.source, err)
		}
		if got := strings.Join(doc.Sentences(), "|"); got != c.want {
			t.Errorf("%q has %q, want %q", c.source, got, c.want)
		}
		if got := doc.Join(doc.Sentences()); got != c.source {
			t.Errorf("%q comes back as %q", c.source, got)
		}
	}
}

func TestMalformedXMLIsRefusedByItsLine(t *testing.T) {
	for _, source := range []string{"a\n<b>c", "a\nR&D", "<a>\n</b>", "a\n1 < 2", "a\n&nbsp;", "a\n</b>", "<!DOCTYPE a [<!ENTITY e 'f'>]>\n<a>&e;</a>"} {
		if _, err := Parse(source, Options{Format: XML}); err == nil || !strings.HasPrefix(err.Error(), "line 2: not well-formed XML: ") {
			t.Errorf("%q: %v", source, err)
		}
	}
	nested := func(depth int) string { return strings.Repeat("<a>", depth) + strings.Repeat("</a>", depth) }
	_, atLimit := Parse(nested(maxDepth), Options{Format: XML})
	_, pastLimit := Parse(nested(maxDepth+1), Options{Format: XML})
	if atLimit != nil || !errors.Is(pastLimit, ErrTooComplex) {
		t.Errorf("at the limit: %v; past it: %v", atLimit, pastLimit)
	}
}

func TestJoinXMLMendsATranslationThatBreaksTheMarkup(t *testing.T) {
	for _, c := range []struct{ source, translation, want string }{
		{"A <b>b</b> <i>c</i> d", "<g2>C</g2> <g1>B</g1> & <x>", "<i>C</i> <b>B</b> &amp; &lt;x&gt;"},
		{"A <b>b</b> <i>c</i> d", "<g1>B <g2>C</g1> D</g2>", "<b>B </b>C<i> D</i>"},
		{"A <b>b</b> c", "</g1>A\x00", "<b>A </b>"},
		{"<![CDATA[Some text]]>", "a]]>b", "<![CDATA[a]]]]><![CDATA[>b]]>"},
	} {
		doc, err := Parse(c.source, Options{Format: XML})
		if err != nil {
			t.Fatal(err)
		}
		if got, isTranslated := doc.JoinXML([]string{c.translation}); got != c.want || !isTranslated {
			t.Errorf("%q as %q gives %q, want %q", c.source, c.translation, got, c.want)
		}
	}
}

func FuzzXMLStaysWellFormed(f *testing.F) {
	f.Add(`<d><p>One <b>two. Three</b> <k>x</k> &lt;g1&gt; <i a="'">four<br/>five</i> {a <u>b}</u></p></d>`, "]]>", uint64(1))
	f.Add("a <![CDATA[b <c> d]]> e. > <!-- f --> g\nh", "</g1><&\x01", uint64(2))
	f.Fuzz(func(t *testing.T, source, noise string, seed uint64) {
		rules := TagRules{Ignored: []string{"k"}, Splitting: []string{"s"}, NonSplitting: []string{"p"}, NoOutline: seed&1 != 0}
		doc, err := Parse(source, Options{Format: XML, Tags: rules, Lines: seed&2 != 0, NoSplit: seed&4 != 0})
		if err != nil {
			return
		}
		if got := doc.Join(doc.Sentences()); got != source {
			t.Fatalf("it comes back as %q", got)
		}
		random, translations := rand.New(rand.NewPCG(seed, 0)), doc.Sentences()
		for i, sentence := range translations {
			words := slices.Concat(tags.FindAllString(sentence, -1), strings.Fields(sentence), []string{strings.ToValidUTF8(noise, "")})
			random.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
			translations[i] = strings.Join(words[random.IntN(len(words)):], " ")
		}
		if got, _ := doc.JoinXML(translations); !isWellFormed(got) {
			t.Fatalf("%q gives %q", translations, got)
		}
	})
}

func TestParseBytesBoundsTheHeapWithAnyTagRules(t *testing.T) {
	if !texttest.StopTheWorld(t) {
		return
	}
	const pooledBytes = 128 << 10 // Regular expressions keep these between parses.
	rules := TagRules{Splitting: []string{"s"}, NonSplitting: []string{"p"}}
	for _, pattern := range []string{"⟦a<s/>⟧", "⟦<p>a</p>⟧", "⟦a<b/>⟧", "⟦a&lt;⟧", "⟦a\n⟧", "⟦<![CDATA[a]]>⟧", "⟦<p a='' b='' c=''>A! B!</p>⟧"} {
		for _, options := range []Options{{Format: XML, Tags: rules}, {Format: HTML, Tags: rules}, {Unwrap: true}, {NoSplit: true, Unwrap: true}} {
			source := shape{pattern: pattern}.source(requestBytes / 4)
			var err error
			peak := texttest.Peak(func() { _, err = Parse(source, options) })
			if bound := options.ParseBytes(source); peak > bound+pooledBytes || err != nil {
				t.Errorf("%q, %+v: parsing held %d bytes, and the bound is %d; the error is %v", pattern, options, peak, bound, err)
			}
		}
	}
}
