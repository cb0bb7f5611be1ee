package access

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/tarry/tarry/internal/accesstest"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func fileOf(t *testing.T, content string) string {
	return write(t, filepath.Join(t.TempDir(), "file"), content)
}

func load(t *testing.T, content string) *Keys {
	t.Helper()
	keys, err := Load(fileOf(t, content))
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func reload(t *testing.T, keys *Keys, content string) {
	t.Helper()
	write(t, keys.path, content)
	if err := keys.Reload(); err != nil {
		t.Fatal(err)
	}
}

// savedForms returns a text as editors save it.
func savedForms(text string) []string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	return []string{text, crlf, "\uFEFF" + crlf, utf16}
}

func TestAFileGivesTheSameRightsHoweverItIsSaved(t *testing.T) {
	for _, content := range savedForms("- name: Zoë\n  key: a\n  min_patience: -2\n  default_patience: -1\n  rate: 60\n  admin: true\n- {name: b, key: b}\n") {
		keys := load(t, content)
		got := []Rights{keys.Find("a").Rights(), keys.Find("b").Rights()}
		if diff := cmp.Diff([]Rights{{-2, new(int32(-1)), 60, true}, {}}, got); diff != "" || keys.Find("a").Name() != "Zoë" {
			t.Errorf("%q: %s", content, diff)
		}
	}
}

func TestAKeyIsTakenAsItIsWritten(t *testing.T) {
	for _, secret := range []string{"007", "1e3", "0x1F", "1_000", "1.50", "true", "2026-01-02", "./a", "a+b/c=="} {
		keys := load(t, "- name: a\n  key: "+secret)
		if keys.Find(secret) == nil || keys.Find(secret[1:]) != nil || keys.Find(secret+"0") != nil || keys.Find("") != nil {
			t.Errorf("%s is not found, or not only", secret)
		}
	}
}

func TestABadFileIsExplainedWithoutItsKeys(t *testing.T) {
	const first = "- {name: a, key: hush1}\n"
	for content, want := range map[string]string{
		"":                                   "expected a list of keys",
		"hush2":                              "expected a list of keys",
		"hush2: a":                           "expected a list of keys",
		first + "- hush2":                    "line 2: expected lines of the form",
		first + "- {name: a, key: hush2}":    "line 2: a second key is called a",
		first + "- {name: b, key: hush1}":    "line 2: b has the same key as a",
		first + "- {key: hush2}":             "line 2: name is required",
		first + "- {name: b}":                "line 2: key is required",
		first + "- {name: b, key: }":         "line 2: key: expected one value",
		first + "- {name: b, key: ''}":       "line 2: key: expected 1 to 256 ASCII",
		first + "- {name: b, key: hush 2}":   "line 2: key: expected 1 to 256 ASCII",
		first + "- {name: b, key: hushé}":    "line 2: key: expected 1 to 256 ASCII",
		first + "- {name: b, key: [hush2]}":  "line 2: key: expected one value",
		first + "- {name: b, key: *hush2}":   "put it in quotes",
		first + "- {name: b, key: @hush2}":   "line 2",
		first + "- {name: b, key:hush2}":     "line 2: a field that is none of",
		first + "- {name: '<b>', key: c}":    "line 2: name: expected up to 64",
		first + "- {name: b, rate: 0}":       "line 2: rate: expected a whole number from 1",
		first + "- {name: b, admin: hush2}":  "line 2: admin: expected true or false",
		first + "- {min_patience: hush2}":    "line 2: min_patience: expected a whole number",
		first + "- {key: hush2, key: hush3}": "line 2: key: already set",

		"- {name: a, key: hush1, default_patience: -1}":          "line 1: default_patience (-1) is below min_patience (0)",
		"- {name: a, key: hush" + strings.Repeat("1", 253) + "}": "line 1: key: expected 1 to 256 ASCII",
	} {
		_, err := Load(fileOf(t, content))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func revoked(key *Key) bool {
	select {
	case <-key.Revoked():
		return true
	default:
		return false
	}
}

func TestAReloadRevokesSecretsAndKeepsWhatANameHasUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := load(t, "[{name: kept, key: k, rate: 60}, {name: turned, key: t1}, {name: gone, key: g}]")
		kept, turned, gone := keys.Find("k"), keys.Find("t1"), keys.Find("g")
		kept.Spend(50)

		write(t, keys.path, "[{name: kept, key: k, admin: true}, {name: broken}]")
		if keys.Reload() == nil || kept.Rights().Admin || keys.Find("g") != gone || revoked(gone) {
			t.Error("a bad file has changed something")
		}

		reload(t, keys, "[{name: kept, key: k, rate: 120, admin: true}, {name: turned, key: t2}]")
		if revoked(kept) || !kept.Rights().Admin || kept.Left() != 10 {
			t.Errorf("the key that stays has %+v, and %d left", kept.Rights(), kept.Left())
		}
		if !revoked(turned) || !revoked(gone) || keys.Find("t1") != nil || keys.Find("g") != nil {
			t.Error("an old secret still works")
		}
		if keys.Find("t2").Account != turned.Account {
			t.Error("a new secret has a new account")
		}
	})
}

func TestTheRateHoldsAMinutesWorthAndSaysHowLongToWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		key := load(t, "- {name: a, key: a, rate: 120}").Find("a")
		expect := func(characters int, wantWait time.Duration, wantPossible bool) {
			t.Helper()
			if wait, possible := key.Spend(characters); wait != wantWait || possible != wantPossible {
				t.Errorf("Spend(%d) = %v, %v", characters, wait, possible)
			}
		}
		expect(121, 0, false)
		expect(120, 0, true)
		expect(10, 5*time.Second, true)
		time.Sleep(5 * time.Second)
		expect(10, 0, true)

		time.Sleep(time.Second)
		if key.Refund(10); key.Left() != 12 {
			t.Errorf("%d left after a refund", key.Left())
		}
		time.Sleep(time.Hour)
		if key.Refund(10); key.Left() != 120 {
			t.Errorf("%d left in a full bucket", key.Left())
		}
	})
}

func TestTLSFilesAreReadHoweverTheyAreSavedOrExplained(t *testing.T) {
	cert, key := accesstest.Certificate(t, "a")
	for i, saved := range savedForms(cert) {
		if _, err := LoadTLS(TLSFiles{fileOf(t, saved), fileOf(t, savedForms(key)[i]), fileOf(t, saved)}); err != nil {
			t.Error(err)
		}
	}
	_, otherKey := accesstest.Certificate(t, "b")
	for want, files := range map[string]TLSFiles{
		"does not match":         {Cert: fileOf(t, cert), Key: fileOf(t, otherKey)},
		"may have been switched": {Cert: fileOf(t, key), Key: fileOf(t, cert)},
		"holds no certificate":   {Cert: fileOf(t, cert), Key: fileOf(t, key), CA: fileOf(t, key)},
		"missing.pem":            {Cert: fileOf(t, cert), Key: "missing.pem"},
	} {
		if _, err := LoadTLS(files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnEmptyListRevokesTheLastKey(t *testing.T) {
	keys := load(t, "- {name: a, key: leaked}")
	if reload(t, keys, "[]"); keys.Find("leaked") != nil {
		t.Error("it still works")
	}
}
