package job

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/archivetest"
)

const learningJob = plainJob + ", edits: learn"

func (h *harness) readFile(name string) string { return string(must(os.ReadFile(h.path(name)))) }

// edit replaces the first of each old text in a file.
func (h *harness) edit(name string, oldAndNew ...string) {
	h.t.Helper()
	content := h.readFile(name)
	for pair := range slices.Chunk(oldAndNew, 2) {
		if !strings.Contains(content, pair[0]) {
			h.t.Fatalf("%q is not in %s:\n%s", pair[0], name, content)
		}
		content = strings.Replace(content, pair[0], pair[1], 1)
	}
	h.write(files{name: content})
}

func (h *harness) expectLearned(run *tarryv1.Run, want uint32) {
	h.t.Helper()
	if run.GetCorrectionsLearned() != want {
		h.t.Errorf("run = %v, want %d corrections learned", run, want)
	}
}

func TestACorrectionReachesEveryFileAndOutlastsEverything(t *testing.T) {
	h := newHarness(t, learningJob, files{"en/a.html": "<p>See <b>it</b> now.</p>", "en/z.md": "See [it](x) now. Two."})
	h.update(2)
	h.work()

	h.edit("de/z.md", "SEE [IT](x) NOW", "Sieh [es](x) & lies")
	h.write(files{"en/z.md": "New. See [it](y) now. Two."})
	h.expectLearned(h.update(2), 1)
	h.expectWork("New.")
	corrected := h.readFile("de/a.html")
	if !strings.Contains(corrected, "<p>Sieh <b>es</b> &amp; lies.</p>") {
		t.Errorf("a.html is %q", corrected)
	}
	h.expectTree("de", files{"a.html": corrected, "z.md": "NEW. Sieh [es](y) & lies. TWO."})
	h.expectLearned(h.update(0), 0)

	h.run(full, true)
	h.expectWork("New.", "Two.")
	h.write(files{"terms.csv": "en,de\nnow,jetzt\n"})
	h.reconfigure(plainJob + ", model: careful, glossary: terms.csv, source: en-US")
	h.update(1)
	h.expectTree("de", files{"a.html": corrected, "z.md": "new. Sieh [es](y) & lies. two."})
}

func TestTheCorrectionsOfSeveralFilesEachReachTheirSentences(t *testing.T) {
	h := newHarness(t, learningJob, files{
		"en/a": "One.", "en/b": "Two.", "en/c": "One. Two.", "en/d": "Two. Two.", "en/e": "Three.", "en/f": "One.",
	})
	h.update(6)
	h.edit("de/a", "ONE", "Eins")
	h.edit("de/b", "TWO", "Zwei")
	h.expectLearned(h.update(3), 2)
	h.expectTree("de", files{"a": "Eins.", "b": "Zwei.", "c": "Eins. Zwei.", "d": "Zwei. Zwei.", "e": "THREE.", "f": "Eins."})
}

func TestACorrectionOutlastsItsFileAndPruning(t *testing.T) {
	h := newHarness(t, learningJob, files{"en/a": "One.", "en/b": "Two."})
	h.update(2)
	h.edit("de/a", "ONE", "Eins")
	must(0, os.Remove(h.path("en/a")))
	unused := make([]memoryEntry, maxUnusedEntries+1)
	for i := range unused {
		unused[i].key = keyOf("en", "de", fmt.Sprint(i))
	}
	must(0, h.runner("docs").store.save(unused, false, nil))
	h.write(files{"en/b": "Three."})
	h.update(1)
	if _, found, _ := h.runner("docs").store.readMemory(keyOf("en", "de", "One.")); found {
		t.Error("the memory was not pruned")
	}
	h.write(files{"en/c": "One."})
	h.update(1)
	h.expectTree("de", files{"b": "THREE.", "c": "Eins."})
}

func TestAFileStaysAsItWasSavedUntilItHasToChange(t *testing.T) {
	h := newHarness(t, learningJob, files{"en/a": "One is here. Two is\nthere.\n"})
	h.update(1)
	saved := "\uFEFFEins ist\r\nhier. TWO IS THERE.\r\n"
	h.write(files{"de/a": saved})
	h.expectLearned(h.update(0), 1)
	h.run(full, false)
	h.expectTree("de", files{"a": saved})

	h.edit("de/a", "THERE", "dort")
	h.write(files{"en/a": "One is here. Two is\nthere. Three.\n"})
	h.expectLearned(h.update(1), 1)
	h.expectTree("de", files{"a": "Eins ist hier. TWO IS\ndort. THREE.\n"})
}

func TestEachPlaceKeepsItsOwnCorrection(t *testing.T) {
	const messages = `{"verb": "Open", "other": "Save", "state": "Open"}`
	h := newHarness(t, learningJob, files{"en/a.json": messages, "en/b": "Open", "en/c": "Open"})
	h.update(3)
	h.edit("de/a.json", "OPEN", "Öffnen", "OPEN", "Offen")
	h.edit("de/b", "OPEN", "Auf")
	h.expectLearned(h.update(1), 3)
	h.expectTree("de", files{"a.json": `{"verb": "Öffnen", "other": "SAVE", "state": "Offen"}`, "b": "Auf", "c": "Auf"})

	h.write(files{"en/a.json": `{"new": "Open", "state": "Open", "other": "Save", "verb": "Open"}`})
	h.run(full, false)
	h.expectTree("de", files{"a.json": `{"new": "Auf", "state": "Offen", "other": "SAVE", "verb": "Öffnen"}`, "b": "Auf", "c": "Auf"})
}

func TestARenamedFileKeepsTheEditsOfEachPlace(t *testing.T) {
	h := newHarness(t, learningJob, files{"en/a.json": `{"verb": "Open", "state": "Open"}`, "en/a.po": "msgid \"One.\"\nmsgstr \"\"\n"})
	h.update(2)
	h.edit("de/a.json", "OPEN", "Öffnen", "OPEN", "Offen")
	h.edit("de/a.po", "#, fuzzy\n", "")
	want := files{"b.json": h.readFile("de/a.json"), "b.po": h.readFile("de/a.po")}
	must(0, os.Rename(h.path("en/a.json"), h.path("en/b.json")))
	must(0, os.Rename(h.path("en/a.po"), h.path("en/b.po")))
	h.update(2)
	h.expectTree("de", want)

	h.edit("en/b.json", "{", `{"new": "Save", `)
	h.update(1)
	want["b.json"] = `{"new": "SAVE", "verb": "Öffnen", "state": "Offen"}`
	h.expectTree("de", want)
}

func TestAForcedRunLeavesAnEditThatIsMadeWhileItRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, learningJob, files{"en/a": "One. It is tardy."})
		h.update(1)
		time.AfterFunc(time.Second, func() { h.edit("de/a", "ONE", "Eins") })
		if run := h.run(full, true); run.GetProblemCount() != 1 {
			t.Errorf("run = %v, want it to report the file", run)
		}
		h.expectLearned(h.update(0), 1)
		h.expectTree("de", files{"a": "Eins. IT IS TARDY."})
	})
}

func TestAnEditThatCannotBeTracedProtectsItsFile(t *testing.T) {
	h := newHarness(t, learningJob, files{"en/a.md": "One.\n\n    code\n", "en/b": "One."})
	h.update(2)
	h.edit("de/a.md", "ONE", "Eins", "code", "Kode")
	h.write(files{"en/a.md": "One. Two.\n\n    code\n"})
	for range 2 {
		h.expectLearned(h.update(0, "de/a.md", "line 3: something other than a sentence"), 0)
		h.expectTree("de", files{"a.md": "Eins.\n\n    Kode\n", "b": "ONE."})
	}
	h.edit("de/a.md", "Kode", "code")
	h.update(2)
	h.expectTree("de", files{"a.md": "Eins. TWO.\n\n    code\n", "b": "Eins."})
}

func TestAJobCanStartToLearnAfterAnEdit(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One."})
	h.update(1)
	h.edit("de/a", "ONE", "Eins")
	h.write(files{"en/a": "One. Two."})
	h.update(0, "de/a", "edits: learn")
	h.reconfigure(learningJob)
	h.update(1)
	h.expectTree("de", files{"a": "Eins. TWO."})
}

func TestAnEditOfAReleasesOutputIsLearnedWhileItsInputIsUnchanged(t *testing.T) {
	h := newReleasedHarness(t)
	h.reconfigure(strings.Replace(learningJob, "input: en", "input: in", 1))
	h.edit("de/other", "Old fr", "Neu")
	h.edit("de/french", "Old fr", "Neu")
	h.edit("in/french", "Chat", "Chien")
	h.write(files{"in/copy": otherLine})
	h.update(2, "de/french", "another release")
	if got := h.readFile("de/copy"); got != "Neu: "+otherLine {
		t.Errorf("the copy is %q", got)
	}
}

func TestAnEditOfAReleasesPageIsLearnedAlthoughPagesNowGainMarks(t *testing.T) {
	h := newHarness(t, learningJob, nil)
	sentence := hashKey([]byte("de\x00One"))
	records, uses := make(map[string]string), make(map[string]string)
	for name, page := range (files{"a.md": "## One\n\n<a href='#one'></a>\n", "b.html": "<html><p>One</p></html>"}) {
		written := strings.Replace(page, "One", "Alt", 1)
		h.write(files{"en/" + name: page, "de/" + name: strings.Replace(page, "One", "Eins", 1)})
		records["de\x00"+name] = string(must(json.Marshal(outputRecord{Run: 1, Output: fingerprint{Hash: hashOf([]byte(written))}})))
		uses["de\x00"+name] = string(sentence[:])
	}
	h.writeRaw(map[string]map[string]string{
		"meta": {"version": "1"}, "active": nil, "history": nil, "files": records, "uses": uses,
		"memory": {string(sentence[:]): "\x00\x00\x00\x00\x00\x00\x00\x01Alt"},
	})
	h.expectLearned(h.update(2), 2)
	h.expectTree("de", files{
		"a.md":   "## Eins<span id=\"one\"></span>\n\n<a href='#one'></a>\n",
		"b.html": `<html lang="de"><meta charset="utf-8"><p>Eins</p></html>`,
	})
}

func TestAnApprovedMessageStaysApprovedUntilItChanges(t *testing.T) {
	const header = "msgid \"\"\nmsgstr \"Language: de\\n\"\n\n"
	h := newHarness(t, learningJob, files{"en/a.po": header + "#: a.c:1\nmsgid \"One. Two.\"\nmsgstr \"\"\n"})
	h.update(1)
	h.edit("de/a.po", "#, fuzzy\n", "")
	h.edit("en/a.po", "a.c:1", "a.c:2")
	h.reconfigure(learningJob + ", model: careful")
	h.update(1)
	expectEnd := func(want string) {
		t.Helper()
		if got := h.readFile("de/a.po"); !strings.HasSuffix(got, want) {
			t.Errorf("got\n%s\nwant it to end with\n%s", got, want)
		}
	}
	expectEnd("#: a.c:2\nmsgid \"One. Two.\"\nmsgstr \"ONE. TWO.\"\n")

	h.edit("en/a.po", "Two", "Three")
	h.update(1)
	expectEnd("#: a.c:2\n#, fuzzy\nmsgid \"One. Three.\"\nmsgstr \"ONE. three.\"\n")
}

func TestAChangedHeaderIsKeptByAJobThatHasNoCorrections(t *testing.T) {
	h := newHarness(t, learningJob, files{"en/a.po": "msgid \"\"\nmsgstr \"Last-Translator: NAME\\n\"\n\nmsgid \"One.\"\nmsgstr \"\"\n"})
	h.update(1)
	h.edit("de/a.po", "NAME", "Ann")
	h.expectLearned(h.update(0), 0)

	h.edit("en/a.po", "One", "Two")
	h.update(1)
	if got := h.readFile("de/a.po"); !strings.Contains(got, "Last-Translator: Ann") || !strings.Contains(got, "TWO.") {
		t.Errorf("got\n%s\nwant the edited header and the new message", got)
	}
}

func TestAnApprovalReplacesNoCorrection(t *testing.T) {
	h := newHarness(t, learningJob, files{"en/a": "One.", "en/b.po": "msgid \"One.\"\nmsgstr \"\"\n", "en/c": "One."})
	h.update(3)
	h.edit("de/a", "ONE", "Eins")
	h.edit("de/b.po", "#, fuzzy\n", "")
	approved := h.readFile("de/b.po")
	h.update(1)
	h.expectTree("de", files{"a": "Eins.", "b.po": approved, "c": "Eins."})
}

func TestAnArchiveIsLearnedFromAndKeepsItsOtherChanges(t *testing.T) {
	bold := func(format, text string) string {
		return `<w:p><w:r><w:t xml:space="preserve">` + text + ` </w:t></w:r><w:r><w:rPr>` + format + `</w:rPr><w:t xml:space="preserve">1st</w:t></w:r>` +
			`<w:r><w:t xml:space="preserve"> 2.</w:t></w:r></w:p>`
	}
	h := newHarness(t, learningJob, files{
		"en/a.docx": archivetest.Word(archivetest.Paragraph("One.")), "en/b.epub": archivetest.EPUB("<p>Two.</p>"),
		"en/c.docx": archivetest.Word(bold("<w:b/>", "Three")), "en/d.md": "One. Two. Three *1st* 2.",
	})
	h.update(4)
	page := archivetest.Member(t, h.readFile("de/b.epub"), "book/page.xhtml")
	resaved := archivetest.Word(strings.Replace(bold(`<w:b w:val="1"/>`, "Drei"), "1st", "1ST", 1))
	h.write(files{
		"de/a.docx": archivetest.Word(archivetest.Paragraph("Eins.")),
		"de/b.epub": archivetest.Zip("mimetype", "application/epub+zip", "META-INF/container.xml", archivetest.Container,
			"book/content.opf", archivetest.Member(t, h.readFile("de/b.epub"), "book/content.opf"), "book/page.xhtml", strings.Replace(page, "TWO", "Zwei", 1)),
		"de/c.docx": resaved,
		"en/a.docx": archivetest.Word(archivetest.Paragraph("One. Two.")),
	})
	h.expectLearned(h.update(2, "de/c.docx", "may have changed too"), 3)
	h.expectLearned(h.update(0, "de/c.docx", "may have changed too"), 0)
	if got := archivetest.Member(t, h.readFile("de/a.docx"), "word/document.xml"); !strings.Contains(got, ">Eins. Zwei.<") {
		t.Errorf("a.docx has %s", got)
	}
	if got := h.readFile("de/d.md"); got != "Eins. Zwei. Drei *1ST* 2." || h.readFile("de/c.docx") != resaved {
		t.Errorf("d.md is %q, or c.docx was replaced", got)
	}

	must(0, os.Remove(h.path("de/c.docx")))
	h.write(files{"de/a.docx": archivetest.Word(strings.Replace(archivetest.Paragraph("Eins. Zwei."), "<w:p>", `<w:p><w:pPr><w:jc w:val="center"/></w:pPr>`, 1))})
	h.update(1, "de/a.docx", "may have changed too")
	if got := archivetest.Member(t, h.readFile("de/c.docx"), "word/document.xml"); !strings.Contains(got, ">Drei <") {
		t.Errorf("c.docx has %s", got)
	}
}

// A process can be killed only between transactions and renames. This takes the state and the
// output as they are at each such point, edits the output once more, and goes on from there.
func TestNoEditIsLostWhereverARunIsKilled(t *testing.T) {
	key := fileKey{"de", "a"}
	h := newHarness(t, learningJob, files{"en/a": "One. Two."})
	h.update(1)
	h.edit("de/a", "ONE", "Eins")
	h.write(files{"en/a": "One. Two. Three."})

	spec := h.cfg.Jobs[0]
	s := &syncer{spec: spec, store: h.runner("docs").store, outputMu: &h.runner("docs").outputMu, id: 1, router: h.newRouter(), update: func(func(*tarryv1.Run)) {}}
	s.memory = &memory{store: s.store, requested: make(map[sentenceKey]*translation)}
	var points []files
	note := func() {
		points = append(points, files{"state/docs.db": h.readFile("state/docs.db"), "de/a": h.readFile("de/a")})
	}

	note()
	must(0, s.learnEdits(t.Context(), []fileKey{key}))
	note()
	out := &output{key: key, source: must(s.read(t.Context(), "a"))}
	must(0, s.parse(out))
	out.sentences = make([]*translation, 3)
	for i, sentence := range out.doc.Sentences() {
		out.correct(i, strings.ToUpper(sentence))
	}
	must(s.prepare(out))
	must(0, s.store.save(nil, false, []*output{out}))
	note()
	must(s.replace(out))
	note()

	for i, point := range points {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			all := files{"en/a": "One. Two. Three. Four.", "en/b": "Two. One."}
			maps.Copy(all, point)
			h := newHarness(t, learningJob, all)
			h.edit("de/a", "TWO", "Zwei")
			h.update(2)
			h.expectTree("de", files{"a": "Eins. Zwei. THREE. FOUR.", "b": "Zwei. Eins."})
		})
	}
}

func TestOnlyTheCurrentBaselinesAreKept(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One."})
	h.update(1)
	store := h.runner("docs").store
	old := must(store.record(fileKey{"de", "a"})).Baseline
	h.write(files{"en/a": "Two!!"})
	h.update(1)
	if b := must(store.readBaseline(must(store.record(fileKey{"de", "a"})).Baseline)); b.join(nil) != "TWO!!" {
		t.Errorf("the baseline gives %q", b.join(nil))
	}
	if _, err := store.readBlob(old.Input); err == nil {
		t.Error("the old input is still stored")
	}
}
