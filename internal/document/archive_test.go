package document

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tarry/tarry/internal/archivetest"
	"github.com/tarry/tarry/internal/texttest"
)

// translateArchive takes an archive all the way to its translation.
func translateArchive(file string, options Options, model func(string) string) (*Document, []byte, error) {
	source, err := options.Format.Unpack([]byte(file))
	if err != nil {
		return nil, nil, err
	}
	options.File = true
	doc, err := Parse(source, options)
	if err != nil {
		return nil, nil, err
	}
	translations := doc.Sentences()
	for i, sentence := range translations {
		translations[i] = model(sentence)
	}
	output, err := options.Format.Pack([]byte(file), doc.Join(translations))
	return doc, output, err
}

func mustTranslateArchive(t *testing.T, file string, options Options, model func(string) string) (*Document, []byte) {
	t.Helper()
	doc, output, err := translateArchive(file, options, model)
	if err != nil {
		t.Fatal(err)
	}
	return doc, output
}

func places(doc *Document) (all []string) {
	for i := range doc.Len() {
		all = append(all, doc.Where(i))
	}
	return all
}

func TestAnArchiveThatNeedsNoChangeKeepsItsBytes(t *testing.T) {
	for format, file := range map[Format]string{
		Word: archivetest.Word(wordXML("<p><r><t>Hel</t></r><proofErr/><r><t>lo.</t></r></p>"), "../outside.png", "\x89PNG", "word/media/", ""),
		EPUB: archivetest.EPUB("<p>Hello&#160;there&nbsp;now.</p>"),
	} {
		if doc, output := mustTranslateArchive(t, file, Options{Format: format}, unchanged); string(output) != file || doc.Len() != 1 {
			t.Errorf("%s, with %q, has changed", format, doc.Sentences())
		}
	}
}

func TestTheAssetsDigestCoversAllButProse(t *testing.T) {
	const body = `<p>«|Prose »<fldSimple instr="DATE">«|May»</fldSimple></p><p><pPr><pStyle val="Code"/></pPr>«|code»</p>`
	digest := func(body string) string { return Word.AssetsDigest([]byte(archivetest.Word(wordXML(body)))) }
	for word, changes := range map[string]bool{"Prose": false, "May": true, "code": true} {
		if got := digest(strings.Replace(body, word, "other", 1)) != digest(body); got != changes {
			t.Errorf("an edit of %q changes the digest: %v", word, got)
		}
	}
}

func TestAPartMayHaveAByteOrderMark(t *testing.T) {
	part := `<?xml version="1.0" encoding="%s"?><w:document ` + archivetest.WordNamespace + ">" + archivetest.Paragraph("%s") + "</w:document>"
	inUTF16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(fmt.Sprintf(part, "UTF-16", "Zoë"))
	for _, written := range []string{inUTF16, "\uFEFF" + fmt.Sprintf(part, "UTF-8", "Zoë")} {
		file := archivetest.Zip("_rels/.rels", archivetest.Relationships("officeDocument", "/a%20b.xml"), "a b.xml", written)
		_, output := mustTranslateArchive(t, file, Options{Format: Word}, uppercase)
		if got := archivetest.Member(t, output, "a b.xml"); got != fmt.Sprintf(part, "UTF-8", "ZOË") {
			t.Errorf("got %q", got)
		}
	}
}

// withHeader returns a Word file whose main part is stored under a header that may be false.
func withHeader(header zip.FileHeader) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	list, _ := w.Create("_rels/.rels")
	_, _ = list.Write([]byte(archivetest.Relationships("officeDocument", "a.xml")))
	header.Name = "a.xml"
	part, _ := w.CreateRaw(&header)
	_, _ = part.Write([]byte("<a></a>"))
	_ = w.Close()
	return out.String()
}

func TestABadArchiveIsRefusedWithItsPartAndCause(t *testing.T) {
	var many []string
	for i := range maxMembers - 1 {
		many = append(many, fmt.Sprint(i, "/"), "")
	}
	if _, _, err := translateArchive(archivetest.Word("", many[2:]...), Options{Format: Word}, unchanged); err != nil {
		t.Errorf("at the limit of members: %v", err)
	}
	referringTo := func(target string) string {
		return archivetest.Word("", "word/_rels/document.xml.rels", archivetest.Relationships("header", target), "word/a.png", "<a/>")
	}
	const entities = `<!DOCTYPE a [<!ENTITY e SYSTEM "outside.txt">]><a>&e;</a>`
	longFormat := "<rPr>" + times(1000, "<b/>") + "</rPr>"
	for _, c := range []struct {
		format     Format
		file, want string
	}{
		{Word, "", "not a ZIP archive"},
		{Word, archivetest.Word("")[:200], "it is damaged"},
		{Word, "\xd0\xcf\x11\xe0\xa1\xb1", "it has a password"},
		{Word, archivetest.EPUB(""), "_rels/.rels: it is missing"},
		{Word, archivetest.Zip("_rels/.rels", archivetest.Relationships()), "names no main document"},
		{Word, archivetest.Word("", many...), "it holds 10001 files, and the limit is 10000"},
		{Word, archivetest.Word("", "word/document.xml", ""), `"word/document.xml" twice`},
		{Word, archivetest.Word("", times(maxPathBytes+1, "a"), ""), "more than 1024 bytes"},
		{Word, withHeader(zip.FileHeader{CompressedSize64: 7, UncompressedSize64: maxUnpackedBytes}), "a.xml: the archive's text unpacks to more than 64 MiB"},
		{Word, withHeader(zip.FileHeader{CompressedSize64: 7, UncompressedSize64: 3}), "a.xml: it cannot be unpacked"},
		{Word, withHeader(zip.FileHeader{CompressedSize64: 1 << 20}), "larger than the whole"},
		{Word, referringTo("../../outside.xml"), `document.xml.rels: line 1: "../../outside.xml" is missing`},
		{Word, referringTo("a.png"), "word/a.png: its name is not that of XML"},
		{Word, archivetest.Word("\n<w:p>"), "word/document.xml: line 2: not well-formed XML"},
		{Word, archivetest.Word(entities), "invalid character entity &e;"},
		{Word, archivetest.Word(times(maxDepth, "<a>")), "nests more than 512 deep"},
		{Word, archivetest.Word("<a" + times(maxAttributes+1, ` b=""`) + "/>"), "more than 4096 attributes"},
		{Word, archivetest.Word("<w:p>" + times(maxTreeNodes, "<a/>") + "</w:p>"), "<p> holds more than 100000 elements"},
		{Word, archivetest.Word(wordXML("<p><r>" + longFormat + times(1000, "<t>a</t><tab/>") + "</r></p>")), "more than 4 times its size"},
		{EPUB, archivetest.Word(""), "META-INF/container.xml: it is missing"},
		{EPUB, archivetest.Zip("META-INF/container.xml", "<container/>"), "names no package document"},
		{EPUB, archivetest.EPUB("\x8f\x00"), "book/page.xhtml: it is not text in UTF-8 or UTF-16; it may be encrypted"},
		{EPUB, archivetest.EPUB("\n<p>One<br></p>"), "book/page.xhtml: line 2: not well-formed XML: element <br> closed by </p>"},
		{EPUB, archivetest.EPUB("<p>Salt & sea</p>"), "book/page.xhtml: line 1: not well-formed XML"},
		{EPUB, archivetest.EPUB("\n" + times(maxDepth, "<div>")), "book/page.xhtml: line 2: the markup is too complex"},
	} {
		if _, _, err := translateArchive(c.file, Options{Format: c.format}, uppercase); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}

	_, _, err := translateArchive(archivetest.EPUB("<p>One. Two.</p>"), Options{Format: EPUB, MaxSentences: 1}, unchanged)
	if !errors.Is(err, ErrTooManySentences) {
		t.Errorf("past the limit of sentences: %v", err)
	}
}

func TestArchiveBytesBoundsTheHeap(t *testing.T) {
	if !texttest.StopTheWorld(t) {
		return
	}
	for _, pattern := range []string{
		"<p><r><t>Hi</t>⟦<a/>⟧</r></p>",
		"<p><r><rPr>" + times(3, "<b/>") + "</rPr>⟦<t>a</t><cr/>⟧</r></p>",
		"⟦<p><r><t>a</t></r></p>⟧",
		"<p><r><t>⟦a>>>>>>>⟧</t></r></p>",
	} {
		body := shape{pattern: pattern}.source(128 << 10)
		file := []byte(archivetest.Word("<a " + strings.Replace(archivetest.WordNamespace, ":w", "", 1) + ">" + body + "</a>"))
		var source string
		var unpackErr, packErr error
		peak := texttest.Peak(func() { source, unpackErr = Word.Unpack(file) })
		source = strings.NewReplacer("\x00Hi", "\x00Ho", "\x00a", "\x00b", "\na", "\nb").Replace(source)
		peak = max(peak, texttest.Peak(func() { _, packErr = Word.Pack(file, source) }))
		if bound := ArchiveBytes(file); peak > bound || unpackErr != nil || packErr != nil {
			t.Errorf("%s: it held %d bytes, and the bound is %d; the errors are %v and %v", pattern, peak, bound, unpackErr, packErr)
		}
	}
}

func TestEPUB(t *testing.T) {
	members := []string{
		"mimetype", "application/epub+zip",
		"META-INF/container.xml", archivetest.Container,
		"book/content.opf", `<package xml:lang="⟪en⟫"><metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:title>⟦Salt⟧ &amp; ⟦sea⟧</dc:title><dc:creator>Ann Lee</dc:creator><dc:language>⟪en-GB⟫</dc:language><dc:language>la</dc:language>
</metadata><manifest><item href="toc.ncx" media-type="application/x-dtbncx+xml"/><item href="a.css" media-type="text/css"/>
<item href="text/a%20b.xhtml" media-type="application/xhtml+xml"/><item href="nav.xhtml" media-type="application/xhtml+xml"/></manifest>
<guide><reference type="toc" title="⟦Contents⟧" href="nav.xhtml"/></guide></package>`,
		"book/toc.ncx", `<ncx xml:lang="⟪en⟫"><docAuthor><text>Ann Lee</text></docAuthor>
<navPoint><navLabel><text>⟦The coast⟧</text></navLabel><content src="text/a%20b.xhtml"/></navPoint></ncx>`,
		"book/nav.xhtml", `<html lang="⟪en⟫"><nav epub:type="toc"><ol><li><a href="text/a%20b.xhtml">⟦The coast⟧</a></li></ol></nav></html>`,
		"book/text/a b.xhtml", `<?xml version="1.0"?>
<html xml:lang="⟪en⟫"><head><title/></head><body><a id="top"/><h1 epub:type="z3998:roman">i</h1>
<p>⟦We saw⟧ <img src="a.png" alt="⟦a boat⟧"/> <i>⟦there⟧</i>.</p></body></html>`,
		"book/a.css", "p { color: red }",
	}
	unmarked := slices.Clone(members)
	for i := range unmarked {
		unmarked[i] = strings.NewReplacer("⟦", "", "⟧", "", "⟪", "", "⟫", "").Replace(members[i])
	}
	doc, output := mustTranslateArchive(t, archivetest.Zip(unmarked...), Options{Format: EPUB, Target: "pt-br"}, uppercase)
	for member := range slices.Chunk(members, 2) {
		want := strings.NewReplacer("⟪en⟫", "pt-BR", "⟪en-GB⟫", "pt-BR").Replace(withProseInCapitals(member[1]))
		if got := archivetest.Member(t, output, member[0]); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	want := []string{
		"book/content.opf, line 2", "book/content.opf, line 5", "book/toc.ncx, line 2",
		"book/text/a b.xhtml, line 3", "book/text/a b.xhtml, line 3", "book/nav.xhtml, line 1",
	}
	if !slices.Equal(places(doc), want) {
		t.Errorf("the sentences are at %q", places(doc))
	}
	if !bytes.HasPrefix(output[30:], []byte("mimetypeapplication/epub+zip")) {
		t.Errorf("it starts with %q", output[:60])
	}

	_, output = mustTranslateArchive(t, archivetest.EPUB("<p>Hi</p>"), Options{Format: EPUB}, func(string) string { return "a\x00<b> & \x1b" })
	if got := archivetest.Member(t, output, "book/page.xhtml"); !strings.Contains(got, "<p>a &lt;b&gt; &amp;  </p>") {
		t.Errorf("got %q", got)
	}
}

// withProseInCapitals changes what is between ⟦ and ⟧, and drops those.
func withProseInCapitals(marked string) string {
	pieces := strings.Split(strings.ReplaceAll(marked, "⟧", "⟦"), "⟦")
	for i := 1; i < len(pieces); i += 2 {
		pieces[i] = strings.ToUpper(pieces[i])
	}
	return strings.Join(pieces, "")
}
