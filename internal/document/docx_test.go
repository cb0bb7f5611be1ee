package document

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/archivetest"
)

var (
	shortRun = regexp.MustCompile(`«([a-z]*)\|([^«»]*)»`)
	bareName = regexp.MustCompile(`(</?| )([a-zA-Z]+(?:/?>| |="))`)
	bareTag  = regexp.MustCompile(`<[^<>]*>`)
)

// wordXML spells out a test's short form. Names need no prefix, and «bi|text» is a run in bold and italics.
func wordXML(short string) string {
	short = shortRun.ReplaceAllStringFunc(short, func(run string) string {
		m := shortRun.FindStringSubmatch(run)
		properties := ""
		for _, name := range m[1] {
			properties += "<" + string(name) + "/>"
		}
		if properties != "" {
			properties = "<rPr>" + properties + "</rPr>"
		}
		return "<r>" + properties + `<t xml:space="preserve">` + m[2] + "</t></r>"
	})
	return bareTag.ReplaceAllStringFunc(short, func(tag string) string {
		for range 2 { // Two names may share a space.
			tag = bareName.ReplaceAllString(tag, "${1}w:$2")
		}
		return tag
	})
}

func wordField(code, result string) string {
	return `<r><fldChar fldCharType="begin"/></r><r><instrText>` + code + `</instrText></r><r><fldChar fldCharType="separate"/></r>` +
		result + `<r><fldChar fldCharType="end"/></r>`
}

const wordNote = `<r><rPr><vertAlign val="superscript"/></rPr><footnoteReference id="1"/></r>`

// wordCases have a body, each of its sentences with a translation, and the body that those give.
var wordCases = []struct {
	name, body string
	pairs      []string
	want       string
}{
	{
		"styles follow their words",
		`<p><pPr><jc val="center"/></pPr>«|You have »«b|not»«| »«i|paid»«| it.»</p>`,
		[]string{"You have <g1>not</g1> <g2>paid</g2> it.", "<g2>Bezahlt</g2> ist es <g1>nicht</g1>."},
		`<p><pPr><jc val="center"/></pPr>«i|Bezahlt»«| ist es »«b|nicht»«|.»</p>`,
	},
	{
		"runs that were split for no reason",
		`<p>«b|Go»<proofErr/><r rsidR="1"><rPr><b/><lang val="x"/></rPr><lastRenderedPageBreak/><t> od </t></r>«| »«b|mor»` +
			`<bookmarkStart name="_GoBack"/><bookmarkEnd/>«b|ning!»</p>`,
		[]string{"Good morning<x1/><x2/>!", "Guten Morgen<x2/><x1/>!"},
		`<p>«b|Guten Morgen»<bookmarkStart name="_GoBack"/><bookmarkEnd/>«b|!»</p>`,
	},
	{
		"a style over two sentences",
		"<p>«|Go »«i|home. Stay»«| there.»</p>",
		[]string{"Go <g1>home.", "Geh <g1>heim.", "Stay</g1> there.", "Bleib</g1> da."},
		"<p>«|Geh »«i|heim. Bleib»«| da.»</p>",
	},
	{
		"a link and a note",
		`<p><hyperlink anchor="a">«u|The guide»</hyperlink>«| helps.»` + wordNote + "</p>",
		[]string{"<g1>The guide</g1> helps.", "Es hilft <g1>die Anleitung</g1>."},
		`<p>«|Es hilft »<hyperlink anchor="a">«u|die Anleitung»</hyperlink>«|.»` + wordNote + "</p>",
	},
	{
		"fields",
		"<p>«|See »" + wordField(`HYPERLINK "a.html"`, "«u|this»") + "«| on page »" + wordField("PAGEREF a", "«|iv»") + "«|.»</p>",
		[]string{"See <g1>this</g1> on page {2}.", "Seite {2} hat <g1>das</g1>."},
		"<p>«|Seite »" + wordField("PAGEREF a", "«|iv»") + "«| hat »" + wordField(`HYPERLINK "a.html"`, "«u|das»") + "«|.»</p>",
	},
	{
		"a table of contents",
		"<p>" + wordField("TOC", "«|Start»<r><tab/></r>«|1»</p><p>«|End»") + "</p>",
		[]string{"Start", "Anfang", "End", "Ende"},
		"<p>" + wordField("TOC", "«|Anfang»<r><tab/></r>«|1»</p><p>«|Ende»") + "</p>",
	},
	{
		"tracked changes",
		`<p>«|It is »<del id="1"><r><delText>old</delText></r></del><ins id="2">«|new»</ins>«| now.»</p>`,
		[]string{"It is <x1/><g2>new</g2> now.", "Jetzt ist es <x1/><g2>neu</g2>."},
		`<p>«|Jetzt ist es »<del id="1"><r><delText>old</delText></r></del><ins id="2">«|neu»</ins>«|.»</p>`,
	},
	{
		"a text box in a table",
		"<tbl><tr><tc><p><r><pict><txbxContent><p>«|Box»</p></txbxContent></pict></r>«|Same»</p></tc></tr></tbl>",
		[]string{"Box", "Kasten", "Same", "Same"},
		"<tbl><tr><tc><p><r><pict><txbxContent><p>«|Kasten»</p></txbxContent></pict></r>«|Same»</p></tc></tr></tbl>",
	},
	{
		"content controls",
		"<p><sdt><sdtPr/><sdtContent>«|Name»</sdtContent></sdt>«| on »<sdt><sdtPr><date/></sdtPr><sdtContent>«|May»</sdtContent></sdt></p>",
		[]string{"<g1>Name</g1> on {2}", "Am {2} <g1>Titel</g1>"},
		"<p>«|Am »<sdt><sdtPr><date/></sdtPr><sdtContent>«|May»</sdtContent></sdt>«| »<sdt><sdtPr/><sdtContent>«|Titel»</sdtContent></sdt></p>",
	},
	{
		"code, and signs of XML",
		`<p><pPr><pStyle val="SourceCode"/></pPr>«|go run»</p><p>«|Type »<r><rPr><rStyle val="HTMLCode"/></rPr><t>go</t></r>«| &amp; wait»</p>`,
		[]string{"Type {1} & wait", "{1} <b>&\x00\n</w:t>"},
		`<p><pPr><pStyle val="SourceCode"/></pPr>«|go run»</p><p><r><rPr><rStyle val="HTMLCode"/></rPr><t>go</t></r>«| &lt;b&gt;&amp;  &lt;/w:t&gt;»</p>`,
	},
	{
		"breaks in a run",
		`<p><r><rPr><b/></rPr><t>One.</t><br/><t>Two</t><br type="page"/><t>three</t></r></p>`,
		[]string{"One.", "Eins.", "Two", "Zwei", "three", "drei"},
		`<p>«b|Eins.»<r><rPr><b/></rPr><br/></r>«b|Zwei»<r><rPr><b/></rPr><br type="page"/></r>«b|drei»</p>`,
	},
	{
		"tags that come back crossed",
		"<p>«|Go »<hyperlink>«|to»</hyperlink>«| the »<ins>«|sea»</ins>«| now.»</p>",
		[]string{"Go <g1>to</g1> the <g2>sea</g2> now.", "</g2>a<g1>b<g2>c</g1>d"},
		"<p>«|a»<hyperlink>«|b»<ins>«|c»</ins></hyperlink>«|d»</p>",
	},
}

func TestWord(t *testing.T) {
	for _, c := range wordCases {
		t.Run(c.name, func(t *testing.T) {
			var sentences []string
			translations := make(map[string]string)
			for pair := range slices.Chunk(c.pairs, 2) {
				sentences = append(sentences, pair[0])
				translations[pair[0]] = pair[1]
			}
			doc, output := mustTranslateArchive(t, archivetest.Word(wordXML(c.body)), Options{Format: Word}, func(s string) string { return translations[s] })
			if !slices.Equal(doc.Sentences(), sentences) {
				t.Fatalf("the sentences are %q", doc.Sentences())
			}
			const main = "word/document.xml"
			if got, want := archivetest.Member(t, output, main), archivetest.Member(t, archivetest.Word(wordXML(c.want)), main); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestWordsOtherPartsAreTranslatedAndNamed(t *testing.T) {
	part := func(content string) string {
		return "<w:part " + archivetest.WordNamespace + ">" + content + "</w:part>"
	}
	styles := wordXML(`<rPr><lang val="en-US" eastAsia="ja-JP"/></rPr>`)
	file := archivetest.Word("<w:p/>"+archivetest.Paragraph("Body"),
		"word/_rels/document.xml.rels",
		archivetest.Relationships("header", "h.xml", "footnotes", "/word/n.xml", "styles", "s.xml", "comments", "c.xml"),
		"word/h.xml", part(archivetest.Paragraph("Head")), "word/n.xml", part(archivetest.Paragraph("Note")),
		"word/c.xml", part(archivetest.Paragraph("Remark")), "word/s.xml", part(styles))

	doc, output := mustTranslateArchive(t, file, Options{Format: Word, Target: "de"}, uppercase)
	if want := []string{"word/document.xml, paragraph 2", "word/h.xml, paragraph 1", "word/n.xml, paragraph 1"}; !slices.Equal(places(doc), want) {
		t.Errorf("the sentences are at %q", places(doc))
	}
	for name, want := range map[string]string{
		"word/h.xml": archivetest.Paragraph("HEAD"), "word/n.xml": archivetest.Paragraph("NOTE"),
		"word/c.xml": archivetest.Paragraph("Remark"), "word/s.xml": strings.Replace(styles, "en-US", "de-DE", 1),
	} {
		if got := archivetest.Member(t, output, name); got != part(want) {
			t.Errorf("%s is %s", name, got)
		}
	}
}

func TestWordsLanguagesHaveRegions(t *testing.T) {
	for code, want := range map[string]string{"de": "de-DE", "pt-PT": "pt-PT", "zh-Hant": "zh-TW", "sr-Latn": "sr-Latn-RS", "": "", "auto": ""} {
		if got := wordLanguage(code); got != want {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}

var wordOrTag = regexp.MustCompile(tags.String() + `|[^<{ ]+|.`)

// reversedPart returns a part with a body, after a model has reversed the words and tags of each
// sentence. It fails the test unless that is well-formed, and returns "" if the body is refused.
func reversedPart(t *testing.T, body string) string {
	t.Helper()
	part := "<w:body " + archivetest.WordNamespace + ">" + body + "</w:body>"
	extract, err := extractWord(part)
	if err != nil {
		return ""
	}
	const start = partMark + "a" + partMark
	source, _ := translated(t, start+extract, Options{Format: Word, Target: "de"}, func(sentence string) string {
		pieces := wordOrTag.FindAllString(sentence, -1)
		slices.Reverse(pieces)
		return strings.Join(pieces, "")
	})
	merged, err := mergeWord(part, strings.TrimPrefix(source, start))
	if err == nil {
		_, err = extractWord(merged)
	}
	if err != nil && !errors.Is(err, ErrTooComplex) {
		t.Fatalf("%s gives %s: %v", body, merged, err)
	}
	return merged
}

// randomInlines returns the short form of a paragraph's content.
func randomInlines(random *rand.Rand, depth int) (short string) {
	leaves := []string{
		"«|Go on »", "«b|now. »", "«i|And then»", "«| »", "«bi|{1} &lt;g1&gt; »", "«|see a.example/b»", wordNote, "<bookmarkStart/>", "<bookmarkEnd/>",
		"<r><tab/></r>", "<r><t>up</t><br/><sym/></r>", "<del><r><delText>old</delText></r></del>", "<proofErr/>",
		`<r><fldChar fldCharType="begin"/></r>`, `<r><fldChar fldCharType="end"/></r>`,
	}
	containers := []string{
		"<hyperlink>¶</hyperlink>", "<ins>¶</ins>", "<sdt><sdtContent>¶</sdtContent></sdt>", "<r><pict><p>¶</p></pict></r>",
		wordField("HYPERLINK", "¶"), wordField("PAGE", "¶"),
	}
	for range random.IntN(7) {
		if depth > 0 && random.IntN(4) == 0 {
			short += strings.Replace(containers[random.IntN(len(containers))], "¶", randomInlines(random, depth-1), 1)
		} else {
			short += leaves[random.IntN(len(leaves))]
		}
	}
	return short
}

func TestWordLosesNothingHoweverTheTagsMove(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	kept := regexp.MustCompile(`<w:(?:footnoteReference|bookmark\w+|fldChar|instrText|tab|br|sym|delText|pict|p|hyperlink|ins|sdt)[ />]|Go|now|then`)
	for range 500 {
		body := wordXML("<p>" + randomInlines(random, 3) + "</p>")
		merged := reversedPart(t, body)
		before, after := kept.FindAllString(body, -1), kept.FindAllString(merged, -1)
		if !slices.Equal(slices.Sorted(slices.Values(before)), slices.Sorted(slices.Values(after))) {
			t.Fatalf("%s\nhas %q, and\n%s\nhas %q", body, before, merged, after)
		}
	}
}

func FuzzWord(f *testing.F) {
	for _, c := range wordCases {
		f.Add(wordXML(c.body))
	}
	f.Fuzz(func(t *testing.T, body string) { reversedPart(t, body) })
}
