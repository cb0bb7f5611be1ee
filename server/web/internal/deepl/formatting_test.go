package deepl

import (
	"testing"

	"github.com/tarry/tarry/internal/glossary"
)

func TestPreserveFormatting(t *testing.T) {
	terms := glossary.New([]glossary.Term{{Source: "queue", Target: "Schlange"}})
	for _, c := range [][3]string{ // the sentence, its translation, and the result
		{"open the file", "Öffnen Sie die Datei.", "öffnen Sie die Datei"},
		{"Open the file.", "öffne die Datei", "Öffne die Datei."},
		{"Open the file", "打开文件。", "打开文件"},
		{"Open the file.", "เปิดไฟล์", "เปิดไฟล์"},
		{`Say "yes."`, "Sag „ja“.", "Sag „ja“."},
		{"Say <g1>yes.</g1>", "Sag <g1>ja</g1>.", "Sag <g1>ja</g1>."},
		{"Say <g1>yes</g1>", "Sag <g1>ja</g1>.", "Sag <g1>ja</g1>"},
		{"Wait", "Warte...", "Warte..."},
		{"ask Anna", "Anna fragen", "Anna fragen"},
		{"the UN said", "UNO sagte", "UNO sagte"},
		{"ich bin da", "I am here", "I am here"},
		{"The iPhone rang.", "iPhone klingelte.", "iPhone klingelte."},
		{"queue is full", "Schlange ist voll", "Schlange ist voll"},
		{"a", "", ""},
	} {
		if got := preserveFormatting(c[0], c[1], terms); got != c[2] {
			t.Errorf("%q as %q gives %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
