package job

import (
	"encoding/hex"
	"fmt"
	"os"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/atomicfile"
	"github.com/tarry/tarry/internal/jobspec"
)

// writeRaw fills the job's store from literal bytes, by bucket and key.
func (h *harness) writeRaw(buckets map[string]map[string]string) {
	must(0, os.MkdirAll(h.path("state"), 0o700))
	db := must(bolt.Open(h.path("state/docs.db"), 0o600, nil))
	defer db.Close()
	must(0, db.Update(func(tx *bolt.Tx) error {
		for name, pairs := range buckets {
			b := must(tx.CreateBucketIfNotExists([]byte(name)))
			must(0, b.SetSequence(map[string]uint64{"active": 2, "history": 1}[name]))
			for key, value := range pairs {
				must(0, b.Put([]byte(key), []byte(value)))
			}
		}
		return nil
	}))
}

// This is state as format version 1 has it. It must open, whole, in every later release, so
// this test's data never changes.
func TestFormatVersion1Opens(t *testing.T) {
	const (
		one, two = "\x00\x00\x00\x00\x00\x00\x00\x01", "\x00\x00\x00\x00\x00\x00\x00\x02"
		run1     = "\x08\x01\x12\x04docs\x18\x02\x30\x03\x4a\x02\x08\x01" // full, completed
		run2     = "\x08\x02\x12\x04docs\x18\x01\x30\x02\x4a\x02\x08\x02" // incremental, running
		einsHash = "42f1686f1ba8e2058990daf306427f06679202237b21cb1e4f3e01e2b8769604"
	)
	keyOfOne := string(must(hex.DecodeString("d7e7742e35ad30b11a60f7ac2591fa21")))
	h := newHarness(t, plainJob, files{
		"en/a": "One\n\nOne", "de/a": "Eins", "en/old/a": "Eins",
		"state/docs.durations.json": `{"version":1,"nanoseconds":{"full":[25200000000000]},"at_least":{"full":1000000000}}`,
	})
	h.writeRaw(map[string]map[string]string{
		"meta":    {"version": "1", "outputs": `["old"]`, "last": run1, "state": `{"paused":true,"anchor":"2026-01-01T00:00:00Z","followed":"2026-01-02T00:00:00Z"}`},
		"active":  {two: run2},
		"history": {one: run1},
		"files":   {"de\x00a": `{"run":1,"input":{"size":3,"modified":1,"sha256":"00"},"output":{"size":4,"modified":1,"sha256":"` + einsHash + `"}}`},
		"uses":    {"de\x00a": keyOfOne},
		"memory":  {keyOfOne: one + "Eins"},
	})

	h.update(1)
	h.expectTree("de", files{"a": "Eins\n\nEins"})
	h.expectWork()
	if runs := h.history(); len(runs) != 3 || runs[0].GetMode() != full || runs[0].GetState() != completed ||
		runs[1].GetState() != cancelled || runs[1].GetReason() != "its process was killed" || runs[2].GetId() != 3 {
		t.Errorf("history = %v", h)
	}
	if st := h.runner("docs").state; !st.Paused || st.HandledUntil.Sub(st.Anchor) != 24*time.Hour {
		t.Errorf("state = %+v", st)
	}
	if d := must(ReadDurations(h.path("state"), "docs")); d.Nanoseconds[jobspec.Full][0] != 7*time.Hour || d.AtLeast[jobspec.Full] != time.Second {
		t.Errorf("durations = %+v", d)
	}
}

func TestACrashOnEitherSideOfTheRenameLeavesTheFileTheJobs(t *testing.T) {
	for onDisk, written := range map[string]uint32{"OLD": 1, "NEW": 0} {
		h := newHarness(t, plainJob, files{"en/a": "Old"})
		h.update(1)

		// As publish leaves things when it is killed.
		h.write(files{"en/a": "New", "de/a": onDisk})
		must(atomicfile.CreateSingleWriter(h.path("de/a"))).Close()
		pending := &output{key: fileKey{"de", "a"}, sentenceKeys: make([]byte, sentenceKeyBytes), record: outputRecord{
			Run: 1, Output: fingerprint{Hash: hashOf([]byte("NEW"))}, Pending: true, Replaces: hashOf([]byte("OLD")),
		}}
		must(0, h.runner("docs").store.save([]memoryEntry{{key: keyOf("en", "de", "New"), Run: 1, Models: []string{"quick"}, Text: "NEW"}}, false, []*output{pending}))

		h.update(written)
		h.expectTree("de", files{"a": "NEW"})
		h.expectWork("Old")
		h.write(files{"de/a": "OLD"})
		must(0, os.Chtimes(h.path("de/a"), time.Time{}, time.Unix(1, 0)))
		h.update(0, "de/a", "edited")
	}
}

func TestTheHistoryIsBounded(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One"})
	h.update(1)
	store := h.runner("docs").store
	store.db.bolt.NoSync = true
	for _, oldest := range []uint64{1, 2} {
		for h.history()[len(h.history())-1].GetId() < maxHistory+oldest-1 {
			must(0, store.saveRun(&tarryv1.Run{State: tarryv1.RunState_RUN_STATE_DROPPED}))
		}
		if runs := h.history(); len(runs) != maxHistory || runs[0].GetId() != oldest || must(store.lastRun()).GetId() != 1 {
			t.Errorf("%d runs, from %d", len(runs), runs[0].GetId())
		}
	}
}

func TestTranslationsThatNoFileUsesAreForgottenPastABound(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One"})
	h.update(1)
	store := h.runner("docs").store
	var unused []memoryEntry
	for i := range maxUnusedEntries {
		unused = append(unused, memoryEntry{key: keyOf("en", "de", fmt.Sprint(i)), Run: 1})
	}
	must(0, store.save(unused, false, nil))

	for i, step := range []struct {
		text string
		kept bool
	}{{"One\nTwo", true}, {"One\nThree", false}} {
		h.write(files{"en/a": step.text})
		h.update(1)
		_, kept, _ := store.readMemory(unused[0].key)
		if _, used, _ := store.readMemory(keyOf("en", "de", "One")); kept != step.kept || !used {
			t.Errorf("step %d: the unused one is kept: %v; the used one: %v", i, kept, used)
		}
	}
}
