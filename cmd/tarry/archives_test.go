package main

import (
	"os"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/archivetest"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/formattest"
)

func TestAFileOfEachFormatIsTranslated(t *testing.T) {
	samples := formattest.Files(t, "The café is open.")
	files, args := map[string]string{}, []string{"translate", "--to=de", uppercaseEngine(), "-o", "de/"}
	for _, f := range samples {
		files[f.Name] = f.Content
		args = append(args, f.Name)
	}
	inFolder(t, files)
	tarry(t, "", args...).expect(t, 0, "")
	for _, f := range samples {
		output, err := os.ReadFile("de/" + f.Name)
		if err != nil {
			t.Fatal(err)
		}
		expectParts(t, f.Text(t, string(output)), "THE CAFÉ IS OPEN.")
	}
}

func TestAnArchiveIsWrittenWholeAndAlone(t *testing.T) {
	file := archivetest.Word(archivetest.Paragraph("One. Two."))
	inFolder(t, map[string]string{"a.docx": file, "b.txt": "Hi.", "cut.docx": file[:100], "out.docx": "as it was"})
	run := func(input string, args ...string) outcome {
		return tarry(t, input, append([]string{"translate", "--to=de", uppercaseEngine()}, args...)...)
	}
	expectParts(t, archivetest.Member(t, run(file, "--format=docx").stdout, "word/document.xml"), ">ONE. TWO.<")
	if records := run("", "--jsonl", "a.docx", "b.txt").stdout; strings.Count(records, "\n") != 3 || !strings.Contains(records, `"text":"TWO."`) {
		t.Errorf("the records are %s", records)
	}
	run("", "b.txt", "a.docx").expect(t, 1, "", "a.docx is binary", "name a folder")
	run("", "cut.docx", "-o", "out.docx").expect(t, 1, "", "cut.docx: it is damaged")
	expectFile(t, "out.docx", "as it was")
}

func TestAFileThatIsNotProseIsRefusedUnlessItIsCalledText(t *testing.T) {
	inFolder(t, map[string]string{"a.txt": "Hi.", "main.py": "print(a)", "logo": "\x89PNG\r\n\x1a\n\x00", "a.vtt": "WEBVTT\n\x00"})
	run := func(args ...string) outcome {
		return tarry(t, "", append([]string{"translate", "--to=de", uppercaseEngine()}, args...)...)
	}
	run("a.txt", "main.py").expect(t, 1, "", "main.py: it is source code", document.FormatNames(), "--format text")
	run("--format=markdown", "logo").expect(t, 1, "", "logo: it is a binary file (image/png)")
	run("a.vtt").expect(t, 1, "", "a.vtt, line 2: it has a NUL character")
	if o := run("--format=text", "main.py"); o.status != 0 || o.stdout == "" {
		t.Errorf("as text: %+v", o)
	}
}
