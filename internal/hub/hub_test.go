package hub_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tarry/tarry/internal/hub"
)

const (
	content = "hello\n"
	gitHash = "ce013625030ba8dba906f756967f9e9ca394464a" // From `git hash-object`.
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// useHub points the package at handler, and hides the user's own settings.
func useHub(t *testing.T, handler http.HandlerFunc) {
	for _, name := range []string{
		"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE",
	} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_ENDPOINT", serve(t, handler)+"/")
}

// download checks that the folder ends up with the whole file, or after a failure with nothing.
func download(t *testing.T) error {
	t.Helper()
	dir := t.TempDir()
	var done int64
	err := hub.Download(t.Context(), "org/model", "refs/pr/1", "file", dir, func(n, _ int64) { done = n })
	entries, _ := os.ReadDir(dir)
	got, _ := os.ReadFile(filepath.Join(dir, "file"))
	if err != nil && len(entries) > 0 {
		t.Errorf("a failure (%v) left %v", err, entries)
	}
	if err == nil && (len(entries) != 1 || string(got) != content || done != int64(len(content))) {
		t.Errorf("got %q in %v, with progress up to %d", got, entries, done)
	}
	return err
}

func TestTheStatedHashIsChecked(t *testing.T) {
	for _, tag := range []string{gitHash, fmt.Sprintf("%x", sha256.Sum256([]byte(content)))} {
		for body, wantDamaged := range map[string]bool{content: false, "jello\n": true} {
			useHub(t, func(w http.ResponseWriter, r *http.Request) {
				if r.RequestURI != "/org/model/resolve/refs%2Fpr%2F1/file" {
					t.Errorf("asked for %s", r.RequestURI)
				}
				w.Header().Set("X-Repo-Commit", "abc")
				w.Header().Set("Etag", `W/"`+tag+`"`)
				_, _ = io.WriteString(w, body)
			})
			err := download(t)
			if (err != nil) != wantDamaged || wantDamaged && !strings.Contains(err.Error(), "file: it arrived damaged") {
				t.Errorf("%q with the hash %s: %v", body, tag, err)
			}
		}
	}
}

func TestARedirectKeepsTheHubsChecksumAndDropsItsToken(t *testing.T) {
	for body, want := range map[string]string{content: "<nil>", "jello\n": "damaged", "hell": "4 bytes arrived", "hello, world": "more arrived"} {
		store := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				t.Error("the store got the token")
			}
			w.Header().Set("Etag", strings.Repeat("0", 64))
			_, _ = io.WriteString(w, body)
		})
		useHub(t, func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != "Bearer secret" {
				t.Errorf("the hub got the authorization %q", got)
			}
			w.Header().Set("X-Repo-Commit", "abc")
			w.Header().Set("X-Linked-Etag", gitHash)
			w.Header().Set("X-Linked-Size", "6")
			http.Redirect(w, r, store, http.StatusFound)
		})
		if err := os.WriteFile(filepath.Join(os.Getenv("HF_HOME"), "token"), []byte("secret\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := download(t); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", body, err, want)
		}
	}
}

func TestABrokenDownloadIsResumed(t *testing.T) {
	for _, honorsRange := range []bool{true, false} {
		useHub(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Header.Get("Range") == "":
				w.Header().Set("Content-Length", "6")
				_, _ = io.WriteString(w, content[:2])
			case honorsRange:
				http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
			default:
				_, _ = io.WriteString(w, content)
			}
		})
		if err := download(t); err != nil {
			t.Errorf("honorsRange=%t: %v", honorsRange, err)
		}
	}
}

func TestAStalledDownloadFails(t *testing.T) {
	useHub(t, func(w http.ResponseWriter, r *http.Request) {
		http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
	if err := download(t); !strings.Contains(fmt.Sprint(err), "nothing arrived for 1s") {
		t.Errorf("got %v", err)
	}
}

func TestRefusalsAreToldApart(t *testing.T) {
	for _, c := range []struct {
		status int
		code   string
		want   error
	}{
		{http.StatusNotFound, "EntryNotFound", hub.ErrNoFile},
		{http.StatusNotFound, "RepoNotFound", hub.ErrNoModel},
		{http.StatusUnauthorized, "", hub.ErrNoModel},
		{http.StatusUnauthorized, "GatedRepo", hub.ErrGated},
	} {
		useHub(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Error-Code", c.code)
			w.WriteHeader(c.status)
		})
		if err := download(t); !errors.Is(err, c.want) {
			t.Errorf("%d %s: got %v", c.status, c.code, err)
		}
		has, err := hub.Has(t.Context(), "org/model", "main", "file")
		if has || (err == nil) != errors.Is(c.want, hub.ErrNoFile) {
			t.Errorf("%d %s: Has gave %t, %v", c.status, c.code, has, err)
		}
	}
}

func TestOfflineAsksNothing(t *testing.T) {
	useHub(t, func(http.ResponseWriter, *http.Request) { t.Error("the hub was asked") })
	t.Setenv("HF_HUB_OFFLINE", "yes")
	if err := download(t); !errors.Is(err, hub.ErrOffline) {
		t.Errorf("got %v", err)
	}
}
