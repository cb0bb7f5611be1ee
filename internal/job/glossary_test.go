package job

import (
	"strings"
	"testing"

	"github.com/tarry/tarry/server"
)

func TestAChangedGlossaryTranslatesOnlyTheSentencesWithItsTerms(t *testing.T) {
	h := newHarness(t, plainJob+", glossary: terms.csv", files{"terms.csv": "en,de\nqueue,Schlange\n", "en/a": "The queue. The slot. The end."})
	h.update(1)
	h.expectTree("de", files{"a": "THE Schlange. THE SLOT. THE END."})

	h.write(files{"terms.csv": "en,de\nqueue,Schlange\nslot,Platz\n"})
	if run := h.update(1); run.GetSentencesTranslated() != 1 {
		t.Errorf("run = %v", run)
	}
	h.expectTree("de", files{"a": "THE Schlange. THE Platz. THE END."})

	h.reconfigure(plainJob)
	if run := h.update(1); run.GetSentencesTranslated() != 2 {
		t.Errorf("run = %v", run)
	}
	h.expectTree("de", files{"a": "THE QUEUE. THE SLOT. THE END."})
}

func TestABadGlossaryFailsTheRunAndLeavesTheOutputs(t *testing.T) {
	h := newHarness(t, plainJob+", glossary: terms.csv", files{"en/a": "One."})
	h.expectFailure("the glossary", "terms.csv", "no such file")
	h.write(files{"terms.csv": "en,fr\nqueue,file\n"})
	h.expectFailure("no column for de")
	h.expectTree("de", files{})
}

func TestAJobNoticesTheServersGlossary(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "The queue."})
	h.update(1)
	for _, term := range []string{"Schlange", "Reihe"} {
		h.write(files{"terms.csv": "en,de\nqueue," + term})
		h.server.Shutdown()
		h.startServer(server.Config{CacheBytes: -1, GlossaryFile: h.path("terms.csv")})
		h.update(1)
		h.expectTree("de", files{"a": strings.Replace("THE X.", "X", term, 1)})
	}
}
