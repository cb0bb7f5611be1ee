package job

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// export returns the units in the order of their sentences.
func (h *harness) export() (units []*tarryv1.MemoryUnit, withoutSentence uint32) {
	must(0, h.callMemory(func(jobs tarryv1.JobMemoryServiceClient) error {
		for token := ""; ; {
			page := must(jobs.ExportMemory(h.t.Context(), &tarryv1.ExportMemoryRequest{Job: "docs", PageToken: token}))
			units, withoutSentence = append(units, page.GetUnits()...), withoutSentence+page.GetWithoutSentence()
			token = page.GetNextPageToken()
			if token == "" {
				return nil
			}
		}
	}))
	slices.SortFunc(units, func(a, b *tarryv1.MemoryUnit) int { return strings.Compare(a.GetSentence(), b.GetSentence()) })
	return units, withoutSentence
}

func (h *harness) load(units ...*tarryv1.MemoryUnit) (changed uint32, err error) {
	err = h.callMemory(func(jobs tarryv1.JobMemoryServiceClient) error {
		response, err := jobs.ImportMemory(h.t.Context(), &tarryv1.ImportMemoryRequest{Job: "docs", Units: units})
		changed = response.GetChanged()
		return err
	})
	return changed, err
}

func german(sentence, translation string) *tarryv1.MemoryUnit {
	return &tarryv1.MemoryUnit{Source: "en-GB", Target: "de", Sentence: sentence, Translation: translation}
}

func TestAnExportHasOneTranslationOfEachSentence(t *testing.T) {
	h := newHarness(t, learningJob, files{"en/a.md": "One. Two *is*. I mumble."})
	h.update(1)
	h.edit("de/a.md", "ONE", "Eins")
	h.update(0)
	units, _ := h.export()
	var got []string
	for _, u := range units {
		got = append(got, strings.Join([]string{u.GetSource(), u.GetTarget(), u.GetSentence(), u.GetTranslation(), u.GetModel()}, "|"))
	}
	if want := []string{"en|de|One.|Eins.|", "en|de|Two <g1>is</g1>.|TWO <g1>IS</g1>.|quick"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnExportGoesOnOverItsPages(t *testing.T) {
	h := newHarness(t, plainJob, nil)
	var imported []*tarryv1.MemoryUnit
	for i := range 100 {
		imported = append(imported, german(fmt.Sprint("Sentence ", i), strings.Repeat("x", maxUnitTextBytes)))
	}
	must(h.load(imported...))
	units, _ := h.export()
	if distinct := slices.CompactFunc(slices.Clone(units), func(a, b *tarryv1.MemoryUnit) bool { return a.GetSentence() == b.GetSentence() }); len(units) != 100 || len(distinct) != 100 {
		t.Errorf("got %d units, %d of them distinct", len(units), len(distinct))
	}
}

func TestAnImportCorrectsEveryFileButUndoesNoLaterEdit(t *testing.T) {
	h := newHarness(t, learningJob, files{"en/a": "One. Two. Three.", "en/b": "Three."})
	h.update(2)
	h.edit("de/a", "THREE", "Drei")
	h.update(1)
	units, _ := h.export()
	h.edit("de/a", "ONE", "Eins")
	h.update(0)

	units[1].Translation = "Dreie."
	if changed := must(h.load(append(units, german("Two.", "Zwo."), german("Two.", "Zwei."))...)); changed != 4 {
		t.Errorf("the import changed %d", changed)
	}
	h.work()
	h.update(2)
	h.expectTree("de", files{"a": "Eins. Zwei. Dreie.", "b": "Dreie."})
	h.expectWork()
}

func (h *harness) remove(units ...*tarryv1.MemoryUnit) (changed uint32) {
	must(0, h.callMemory(func(jobs tarryv1.JobMemoryServiceClient) error {
		response, err := jobs.ImportMemory(h.t.Context(), &tarryv1.ImportMemoryRequest{Job: "docs", Units: units, Remove: true})
		changed = response.GetChanged()
		return err
	}))
	return changed
}

func TestARemovalBringsTheModelBackButUndoesNoOtherEdit(t *testing.T) {
	h := newHarness(t, learningJob, files{"en/a": "One. Two.", "en/b": "One."})
	h.update(2)
	h.edit("de/a", "ONE", "Eins", "TWO", "Zwei")
	h.update(1)
	if changed := h.remove(german("One.", "Eins."), german("Two.", "Zwo."), german("Three.", "Drei.")); changed != 1 {
		t.Errorf("it removed %d", changed)
	}
	h.update(2)
	h.expectTree("de", files{"a": "ONE. Zwei.", "b": "ONE."})
}

func TestACorrectionThatIsRemovedDuringARunGoesInTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, plainJob, files{"en/a": "One. It is tardy."})
		must(h.load(german("One.", "Eins.")))
		time.AfterFunc(time.Second, func() { h.remove(german("One.", "Eins.")) })
		h.update(1)
		h.update(1)
		h.expectTree("de", files{"a": "ONE. IT IS TARDY."})
	})
}

func TestAnImportWithABadUnitChangesNothing(t *testing.T) {
	h := newHarness(t, plainJob, nil)
	for _, bad := range []*tarryv1.MemoryUnit{
		german("One {1}.", "Eins."), german("<g1>One</g1>.", "</g1>Eins<g1>."), german("One.", "Eins.\nZwei."), german("One.", " "),
		german("One.", strings.Repeat("x", maxUnitTextBytes+1)),
		{Source: "en", Target: "fr", Sentence: "One.", Translation: "Un."},
		{Target: "de", Sentence: "One.", Translation: "Eins."},
	} {
		_, err := h.load(german("Two.", "Zwei."), bad)
		if status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), "unit 2") {
			t.Errorf("%.100v: got %v", bad, err)
		}
	}
	if units, _ := h.export(); len(units) > 0 {
		t.Errorf("the job has %v", units)
	}
}

func TestAReleasesTranslationsAreExportedOnceARunHasUsedThem(t *testing.T) {
	h := newReleasedHarness(t)
	if units, without := h.export(); len(units) != 0 || without != 4 {
		t.Errorf("before a run: %v, and %d without a sentence", units, without)
	}
	h.expectUpgraded()
	units, without := h.export()
	isOld := func(u *tarryv1.MemoryUnit) bool {
		return u.GetSentence() == otherLine && u.GetTranslation() == "Old fr: "+otherLine
	}
	if len(units) != 5 || without != 0 || !slices.ContainsFunc(units, isOld) {
		t.Errorf("after a run: %v, and %d without a sentence", units, without)
	}
}
