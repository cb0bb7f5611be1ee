package job

import (
	"archive/zip"
	"encoding/binary"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tarry/tarry/client"
)

const otherLine = "Nous avons acheté du pain et des fromages pour le repas de ce soir avec les enfants."

// newReleasedHarness has the job that testdata/make-languages-state.sh describes.
func newReleasedHarness(t *testing.T) *harness {
	h := newHarness(t, strings.Replace(plainJob, "input: en", "input: in", 1), nil)
	h.serve(model("quick", "en de", "fr de"))
	archive := must(zip.OpenReader("testdata/languages-state-1.zip"))
	defer archive.Close()
	must(0, os.CopyFS(h.dir, archive))
	return h
}

// expectUpgraded checks that a run translates only the line that both languages have, and that
// the other translations are then remembered.
func (h *harness) expectUpgraded() {
	h.t.Helper()
	h.write(files{"in/copy": otherLine})
	h.update(3)
	h.expectWork("Chat", "Chat")
	h.expectTree("de", files{
		"english": "Old en: " + englishLine + "\n\nCHAT\n", "french": "Old fr: " + frenchLine + "\n\nfr: CHAT\n",
		"other": "Old fr: " + otherLine + "\n", "copy": "Old fr: " + otherLine,
	})
	if first := h.history()[0]; first.GetId() != 1 || first.GetFilesWritten() != 3 {
		h.t.Errorf("the release's run is now %v", first)
	}
	if _, needed, err := h.runner("docs").store.oldFiles(); needed || err != nil {
		h.t.Errorf("the upgrade is not over: %v", err)
	}
}

func TestAnUpgradeKeepsEachTranslationWhoseSourceIsCertain(t *testing.T) {
	newReleasedHarness(t).expectUpgraded()
}

func TestAnUpgradeWaitsUntilItsTargetIsServed(t *testing.T) {
	h := newReleasedHarness(t)
	h.serve(model("quick", "en fr"))
	h.expectFailure("nothing translates into de")
	h.serve(model("quick", "en de", "fr de"))
	h.expectUpgraded()
}

func TestAnOldTranslationIsNotUsedForAFileInAnotherLanguage(t *testing.T) {
	h := newReleasedHarness(t)
	h.write(files{"in/new": strings.Repeat(englishLine+"\n\n", 5) + otherLine})
	h.update(3)
	h.expectWork("Chat", "Chat", otherLine)
}

// A transaction writes its pages, and then a meta page that makes them count. This cuts each of
// the upgrade's steps short at both points.
func TestACrashInAnUpgradeLosesNothing(t *testing.T) {
	h := newReleasedHarness(t)
	read := func() []byte { return must(os.ReadFile(h.path("state/docs.db"))) }
	states := [][]byte{read()}
	store := must(openStore(h.path("state/docs.db")))
	states = append(states, read())

	spec, router := h.cfg.Jobs[0], h.newRouter()
	must(0, (&syncer{spec: spec, store: store, router: router, outputMu: new(sync.Mutex)}).upgradeMemory(t.Context()))
	must(0, store.db.close())
	states = append(states, read())

	const pageSizeOffset = 24
	metaBytes := 2 * binary.LittleEndian.Uint32(states[0][pageSizeOffset:])
	for i, after := range states[1:] {
		for _, meta := range [][]byte{states[i], after} {
			h := newReleasedHarness(t)
			h.write(files{"state/docs.db": string(meta[:metaBytes]) + string(after[metaBytes:])})
			h.expectUpgraded()
		}
	}
}

func (h *harness) newRouter() (r *router) {
	must(0, h.cfg.Connect(h.t.Context(), func(c *client.Client) (err error) {
		r, err = newRouter(h.t.Context(), c, h.cfg.Jobs[0], "")
		return err
	}))
	return r
}

func TestAJobWithOneSourceAlsoKeepsOldTranslationsThatNoFileUses(t *testing.T) {
	key := hashKey([]byte("de\x00One"))
	for _, source := range []string{"", ", source: en"} {
		h := newHarness(t, plainJob+source, files{"en/a": "One"})
		h.writeRaw(map[string]map[string]string{
			"meta": {"version": "1"}, "active": nil, "history": nil, "files": nil, "uses": nil,
			"memory": {string(key[:]): string(encodeUint64(1)) + "Eins"},
		})
		h.update(1)
		h.expectTree("de", files{"a": "Eins"})

		h.reconfigure(plainJob + ", model: careful")
		h.update(1)
		h.expectTree("de", files{"a": "one"})
	}
}
