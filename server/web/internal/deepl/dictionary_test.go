package deepl

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

var english = pair{"en", "de"}

func TestEntriesAreReadAsUsersSaveThem(t *testing.T) {
	const want = "big cat\t\"Katze\"\ndog\tHund, groß"
	for _, c := range [][2]string{
		{"tsv", want},
		{"tsv", "\uFEFFbig cat \t \"Katze\"\r\n\r\ndog\tHund, groß\t\r\nbig cat\t\"Katze\"\r\n"},
		{"tsv", strings.ReplaceAll(want, "\n", "\r")},
		{"csv", "\uFEFFbig cat, \"\"\"Katze\"\"\",,\r\n,,\r\ndog,chien,en,fr\r\ndog,\"Hund, groß\",EN,de\r\n"},
	} {
		if d, err := parseDictionary(english, c[1], c[0]); err != nil || d.Entries != want || d.count != 2 {
			t.Errorf("%q gives %+v, %v", c[1], d, err)
		}
	}
}

func TestABadEntryIsNamedByItsLine(t *testing.T) {
	for _, c := range [][3]string{
		{"tsv", "a\tb\nc", "line 2: an entry needs"},
		{"tsv", "a\tb\n\na\tc", "line 3: an earlier line"},
		{"tsv", "a\tb\tc", "line 1: a term may hold no"},
		{"tsv", " \n", "there are none"},
		{"csv", "a,b\nc,d,e", "line 2: a row has two terms"},
		{"csv", "a,b\n\"c,d", "line 2: "},
	} {
		if _, err := parseDictionary(english, c[1], c[0]); err == nil || !strings.HasPrefix(err.Error(), c[2]) {
			t.Errorf("%.40q: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestADictionaryIsBoundedAndHoldsNoMoreThanItIsCharged(t *testing.T) {
	var entries strings.Builder
	for i := range maxEntries {
		fmt.Fprintf(&entries, "Term %d\tWort %[1]d\n", i)
	}
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	d, err := parseDictionary(english, entries.String(), "tsv")
	if err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	if held := int(after.HeapAlloc) - int(before.HeapAlloc); held > d.bytes() {
		t.Errorf("it holds %d bytes, and is charged %d", held, d.bytes())
	}
	one, _ := parseDictionary(english, "one\tmore", "tsv")
	_, mergeErr := d.merged(one)
	_, parseErr := parseDictionary(english, entries.String()+one.Entries, "tsv")
	if mergeErr == nil || parseErr == nil {
		t.Errorf("one more entry: %v, %v", mergeErr, parseErr)
	}
}

// What is stored must open again.
func FuzzEntriesSurviveBeingStored(f *testing.F) {
	f.Add("a\tb\r\nc d\t\"e\"", false)
	f.Add("a,\"b, c\",en,de\n", true)
	f.Add(" \uFEFFa\tb", false)
	f.Fuzz(func(t *testing.T, entries string, isCSV bool) {
		d, err := parseDictionary(english, entries, map[bool]string{true: "csv"}[isCSV])
		if err != nil {
			return
		}
		if again, err := parseDictionary(english, d.Entries, "tsv"); err != nil || again.Entries != d.Entries || again.count != d.count {
			t.Fatalf("%q opens as %+v, %v", d.Entries, again, err)
		}
	})
}
