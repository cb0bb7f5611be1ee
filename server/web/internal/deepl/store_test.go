package deepl

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/web/internal/transport"
)

func TestFormatVersion1OpensBesideFilesThatDoNot(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/state")); err != nil {
		t.Fatal(err)
	}
	bad := map[string]string{
		"cut": `{"version":1,"na`, "newer": `{"version":2,"name":[]}`, "null": `{"version":1,"dictionaries":[null]}`, "other": `{}`,
		"renamed Copy": `{"version":1}`,
	}
	for name, content := range bad {
		if err := os.WriteFile(filepath.Join(dir, "glossaries", name+".json"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	core, logs := observer.New(zap.ErrorLevel)
	store := NewGlossaries(dir, zap.New(core))
	store.Load(quota.NewPool(1 << 20))

	g, err := store.get("ann", "5f0c1c52-7d1e-4b53-9a55-0d6f0b6f3e11")
	if err != nil {
		t.Fatal(err)
	}
	if terms := g.dictionary(english).terms.Lookup("my cart"); len(terms) != 1 || g.info().Created != "2026-12-01T10:00:00.000000Z" {
		t.Errorf("got %+v with %v", g.info(), terms)
	}
	if logs.Len() != len(bad) || !strings.Contains(logs.All()[1].ContextMap()["error"].(string), "newer.json: it has format version 2") {
		t.Errorf("the log has %v", logs.All())
	}
}

func TestEachOwnersGlossariesAreBoundedAndCharged(t *testing.T) {
	d, _ := parseDictionary(english, "a\tb", "tsv")
	each := (&storedGlossary{Name: "n", Dictionaries: []*dictionary{d}}).bytes()
	for poolBytes, want := range map[int]int{1 << 30: maxGlossaries, 4 * 3 * each: 3} {
		pool, store := quota.NewPool(poolBytes), NewGlossaries("", zap.NewNop())
		store.Load(pool)
		create := func(owner string) error {
			_, err := store.create(owner, "n", []*dictionary{d})
			return err
		}
		for range want {
			if err := create("ann"); err != nil {
				t.Fatal(err)
			}
		}
		if err := create("ann"); err == nil || transport.AsError(err).Status != statusQuotaExceeded {
			t.Errorf("one more than %d: %v", want, err)
		}
		id := store.list("ann")[0].ID
		_, editErr := store.edit("ann", id, func(*storedGlossary) error { return nil })
		if editErr != nil || store.delete("ann", id) != nil || create("ann") != nil || create("bob") != nil || pool.Used() != (want+1)*each {
			t.Errorf("after an edit (%v) and a deletion, %d bytes are charged", editErr, pool.Used())
		}
		store.Close()
		if pool.Used() != 0 {
			t.Errorf("%d bytes are still charged", pool.Used())
		}
	}
}

func TestOneOwnersChangeDoesNotHoldUpAnothers(t *testing.T) {
	store := NewGlossaries(t.TempDir(), zap.NewNop())
	store.Load(quota.NewPool(1 << 20))
	g, err := store.create("ann", "n", nil)
	if err != nil {
		t.Fatal(err)
	}
	_, err = store.edit("ann", g.ID, func(*storedGlossary) error {
		_, err := store.create("bob", "n", nil)
		return err
	})
	if err != nil || len(store.list("bob")) != 1 {
		t.Errorf("bob has %d glossaries; the error is %v", len(store.list("bob")), err)
	}
}
