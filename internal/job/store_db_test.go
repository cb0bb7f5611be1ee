package job

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	bolt "go.etcd.io/bbolt"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// sampleEntries fill branch pages, leaves and overflow pages.
func sampleEntries() (entries []memoryEntry) {
	for i := range 200 {
		text := strings.Repeat("Satz ", 100+i/199*4000)
		entries = append(entries, memoryEntry{key: keyOf("en", "de", fmt.Sprint(i)), Run: 1, Text: text})
	}
	return entries
}

// sampleStore returns a store's bytes, without the unused ones at its end.
func sampleStore(t *testing.T) []byte {
	path := filepath.Join(t.TempDir(), "docs.db")
	s := must(openStore(path))
	defer s.db.close()
	must(0, s.saveRun(&tarryv1.Run{State: completed}))
	must(0, s.save(sampleEntries(), false, []*output{{key: fileKey{"de", "a"}, record: outputRecord{Run: 1}}}))
	var size int64
	must(0, s.db.view(func(tx *bolt.Tx) error {
		size = tx.Size()
		return nil
	}))
	return must(os.ReadFile(path))[:size]
}

// overwrite changes a file in place, and gives it another time even where the clock is coarse.
func overwrite(path string, content []byte) {
	must(0, os.WriteFile(path, content, 0o600))
	must(0, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
}

func isDamageOf(err error, path string) bool {
	return err != nil && strings.Contains(err.Error(), path+" is damaged") && strings.Contains(err.Error(), "--force")
}

// Damage to a free page, or to the unused end of one, is harmless. All other damage must be refused.
func TestDamageIsRefusedAndLeftAloneOrLosesNothing(t *testing.T) {
	sound, page, random := sampleStore(t), os.Getpagesize(), rand.NewChaCha8([32]byte{})
	fatal := map[string][]byte{"junk": bytes.Repeat([]byte("junk"), 10_000)}
	for _, size := range []int{0, 100, 4 << 10, 8 << 10, 16 << 10, 128 << 10, len(sound) - 1} {
		fatal[fmt.Sprint("cut to ", size)] = sound[:size]
	}
	fatal["a branch that leads to itself"] = withLoops(sound, page)
	cases := maps.Clone(fatal)
	for start := 0; start < len(sound); start += page {
		for _, kept := range []int{0, 16, 200} {
			zeroed, garbled := slices.Clone(sound), slices.Clone(sound)
			clear(zeroed[start+kept : start+page])
			must(random.Read(garbled[start+kept : start+page]))
			cases[fmt.Sprint("zeros from ", start+kept)], cases[fmt.Sprint("garbage from ", start+kept)] = zeroed, garbled
		}
	}

	entries := sampleEntries()
	for name, content := range cases {
		for _, isOpen := range []bool{false, true} {
			path := filepath.Join(t.TempDir(), "docs.db")
			s, err := damageStore(path, sound, content, isOpen)
			switch {
			case err != nil && (!isDamageOf(err, path) || !bytes.Equal(must(os.ReadFile(path)), content)):
				t.Errorf("%s, open %t: the file has changed, or the error is wrong: %v", name, isOpen, err)
			case err == nil && (fatal[name] != nil || !hasSample(s, entries)):
				t.Errorf("%s, open %t: the damage went unnoticed", name, isOpen)
			}
			if s.db != nil {
				must(0, s.db.close())
			}
			must(0, os.Remove(path))
		}
	}
}

// withLoops makes each branch page its own first child.
func withLoops(sound []byte, pageSize int) []byte {
	const flags, branch, firstChild = 8, 1, 24
	content := slices.Clone(sound)
	for page := range slices.Chunk(content, pageSize) {
		if page[flags] == branch {
			copy(page[firstChild:], page[:flags])
		}
	}
	return content
}

// damageStore gives a store damaged content, before it is opened or after, and then writes to it.
func damageStore(path string, sound, damaged []byte, isOpen bool) (store, error) {
	if !isOpen {
		overwrite(path, damaged)
		return openStore(path)
	}
	overwrite(path, sound)
	s := store{must(openDatabase(path))}
	must(s.state())
	must(0, os.WriteFile(path, damaged, 0o600))
	return s, s.saveState(scheduleState{})
}

func hasSample(s store, entries []memoryEntry) bool {
	for _, want := range entries {
		if got, _, _ := s.readMemory(want.key); got.Text != want.Text {
			return false
		}
	}
	return len(must(s.history())) == 1 && must(s.record(fileKey{"de", "a"})).Run == 1
}

func TestAFileThatIsCutInsideATransactionIsReportedAndCloses(t *testing.T) {
	sound := sampleStore(t)
	for name, rest := range map[string]func(*bolt.Tx) error{
		"reading":    func(tx *bolt.Tx) error { return checkBucket(bucket(tx, memoryBucket), hasValidChecksum) },
		"committing": func(*bolt.Tx) error { return nil },
	} {
		path := filepath.Join(t.TempDir(), "docs.db")
		overwrite(path, sound)
		s := must(openStore(path))
		err := s.db.update(func(tx *bolt.Tx) error {
			must(0, os.Truncate(path, 0))
			return rest(tx)
		})
		later := s.saveState(scheduleState{})
		if !isDamageOf(err, path) || !isDamageOf(later, path) || must(os.Stat(path)).Size() != 0 {
			t.Errorf("%s: got %v, and then %v", name, err, later)
		}
		must(0, s.db.close())
	}
}

func TestATouchedStoreStaysInUse(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a": "One"})
	h.update(1)
	h.age("state/docs.db")
	h.update(0)
}

func TestAStoreThatIsTooNewIsRefusedAndLeftAlone(t *testing.T) {
	h := newHarness(t, plainJob, nil)
	h.writeRaw(map[string]map[string]string{"meta": {"version": "3"}})
	before := string(must(os.ReadFile(h.path("state/docs.db"))))
	_, err := openStore(h.path("state/docs.db"))
	if _, ok := errors.AsType[*stateError](err); !ok || !strings.Contains(err.Error(), `docs.db has format version "3"`) {
		t.Errorf("got %v", err)
	}
	h.expectTree("state", files{"docs.db": before})
}

func TestADamagedStoreStopsOnlyItsOwnJob(t *testing.T) {
	cut := sampleStore(t)[:16<<10]
	for _, isOpen := range []bool{false, true} {
		h := newHarness(t, plainJob, files{"en/a": "One", "state/serve.lock": ""})
		h.write(files{"tarry.yaml": "jobs: [{name: broken, " + strings.Replace(plainJob, "de", "fr", 1) + "}, {name: docs, " + plainJob + "}]"})
		h.restart()
		path := h.path("state/broken.db")
		if !isOpen {
			overwrite(path, cut)
		}
		must(0, h.StartSchedules())
		overwrite(path, cut)

		h.update(1)
		must(0, h.call(func(jobs tarryv1.JobServiceClient) error {
			_, err := must(jobs.RunJob(t.Context(), &tarryv1.RunJobRequest{Job: "broken", Force: true})).Recv()
			if status.Code(err) != codes.FailedPrecondition || !isDamageOf(err, path) {
				t.Errorf("open %t: running it gave %v", isOpen, err)
			}
			list := must(jobs.ListJobs(t.Context(), &tarryv1.ListJobsRequest{})).GetJobs()
			if !strings.Contains(list[0].GetStateError(), path) || list[0].GetHeldElsewhere() || list[1].GetStateError() != "" {
				t.Errorf("open %t: the jobs are %v", isOpen, list)
			}
			return nil
		}))
		const want = `
# HELP tarry_job_state_unusable 1 if a job cannot run because its state is damaged or too new.
# TYPE tarry_job_state_unusable gauge
tarry_job_state_unusable{job_name="broken"} 1
tarry_job_state_unusable{job_name="docs"} 0
`
		if err := testutil.CollectAndCompare(h.Metrics(), strings.NewReader(want), "tarry_job_state_unusable"); err != nil {
			t.Error(err)
		}
		must(0, h.Close())
		if !bytes.Equal(must(os.ReadFile(path)), cut) {
			t.Errorf("open %t: the file has changed", isOpen)
		}
	}
}

func TestARunWhoseStoreIsDamagedFailsAndWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, plainJob, files{"en/a": "A tardy one"})
		go func() {
			time.Sleep(time.Second)
			must(0, os.Truncate(h.path("state/docs.db"), 8<<10))
		}()
		h.expectFailure("docs.db is damaged")
		h.expectTree("de", nil)
	})
}
