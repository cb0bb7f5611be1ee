package firefox

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/tarry/tarry/internal/native/checkpoint"
	"github.com/tarry/tarry/internal/testmodel"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error with %q", err, phrase)
	}
}

// A fixture is an empty cache, and a registry on loopback that has a small en-de.
type fixture struct {
	*testmodel.Registry
	t        *testing.T
	server   *httptest.Server
	registry *Registry
	cache    Cache
	entry    testmodel.RegistryEntry
	requests atomic.Int64
	// serve, if set, answers in place of the registry.
	serve http.HandlerFunc
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Registry: new(testmodel.Registry), t: t, cache: NewCache(t.TempDir())}
	f.entry = f.add("en", "de", testmodel.RandomBergamot{})
	f.serve = f.ServeHTTP
	f.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		f.serve(w, r)
	}))
	t.Cleanup(f.server.Close)
	var err error
	f.registry, err = NewRegistry(f.server.URL)
	check(t, err)
	return f
}

func (f *fixture) add(source, target string, m testmodel.RandomBergamot) testmodel.RegistryEntry {
	dir := f.t.TempDir()
	check(f.t, m.Write(dir))
	entry, err := f.Add(source, target, dir)
	check(f.t, err)
	return entry
}

func (f *fixture) fetch(name string) error {
	_, err := f.cache.Fetch(f.t.Context(), f.registry, name, nil)
	return err
}

// change replaces the bytes that are served for one of the entry's files.
func (f *fixture) change(key string, edit func([]byte) []byte) {
	path := f.entry.Files[key].Path
	f.Put(path, edit(f.Put(path, nil)))
}

func isWeights(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, ".alphas.bin.gz") }

func TestAFetchedModelCanBeReadAndNeedsTheRegistryNoMore(t *testing.T) {
	f := newFixture(t)
	f.add("hbs", "en", testmodel.RandomBergamot{TargetVocabulary: 192})
	f.add("en", "zh_hant", testmodel.RandomBergamot{NoShortlist: true})
	for name, want := range map[string][]checkpoint.Pair{
		"en-de":      {{Source: "en", Target: "de"}},
		"en-zh_hant": {{Source: "en", Target: "zh-Hant"}},
		"hbs-en":     {{Source: "bs", Target: "en"}, {Source: "hr", Target: "en"}, {Source: "sr", Target: "en"}, {Source: "sr-Latn", Target: "en"}},
	} {
		cached, err := f.cache.Fetch(t.Context(), f.registry, name, nil)
		check(t, err)
		m, err := checkpoint.Read(f.cache.Dir(name))
		check(t, err)
		if !slices.Equal(m.Pairs, want) || cached.Alphabet != m.Alphabet {
			t.Errorf("%s has the pairs %v and the record %+v", name, m.Pairs, cached)
		}
	}
	f.server.Close()
	check(t, f.fetch("en-de"))
	models, err := f.cache.Models()
	if got := names(models); err != nil || got != "en-de en-zh_hant hbs-en" {
		t.Errorf("the cache has %q, %v", got, err)
	}
}

func TestAFailedFetchSaysWhyAndLeavesNothing(t *testing.T) {
	zeros := func(n int) func([]byte) []byte {
		return func([]byte) []byte {
			var file bytes.Buffer
			w := gzip.NewWriter(&file)
			_, _ = w.Write(make([]byte, n))
			w.Close()
			return file.Bytes()
		}
	}
	setPath := func(path string) func(*fixture) {
		return func(f *fixture) { f.entry.Files["vocab"].Path = path }
	}
	for name, c := range map[string]struct {
		spoil func(*fixture)
		want  string
	}{
		"cut file": {func(f *fixture) { f.change("model", func(b []byte) []byte { return b[:len(b)/2] }) }, "cut short"},
		"cut connection": {func(f *fixture) {
			f.serve = func(w http.ResponseWriter, r *http.Request) {
				if isWeights(r) {
					w.Header().Set("Content-Length", "100000000")
				}
				f.ServeHTTP(w, r)
			}
		}, "cut short"},
		"empty file":      {func(f *fixture) { f.change("vocab", func([]byte) []byte { return nil }) }, "cut short"},
		"wrong hash":      {func(f *fixture) { f.entry.Files["model"].UncompressedHash = strings.Repeat("0", 64) }, "its hash is"},
		"no hash":         {func(f *fixture) { f.entry.Files["model"].UncompressedHash = "" }, "no SHA-256"},
		"wrong size":      {func(f *fixture) { f.entry.Files["model"].UncompressedSize++ }, "bytes, and the registry states"},
		"huge size":       {func(f *fixture) { f.entry.Files["model"].UncompressedSize = maxWeightsBytes + 1 }, "not from 1 to"},
		"bomb as weights": {func(f *fixture) { f.change("model", zeros(8<<20)) }, "unpacks to more than"},
		"bomb as vocab":   {func(f *fixture) { f.change("vocab", zeros(maxVocabularyBytes+1)) }, "unpacks to more than"},
		"endless nothing": {func(f *fixture) {
			f.change("model", func([]byte) []byte { return bytes.Repeat(testmodel.Gzip(nil), 1<<17) })
		}, "alphas.bin.gz"},
		"flipped bit":       {func(f *fixture) { f.change("lexicalShortlist", func(b []byte) []byte { b[len(b)/2] ^= 1; return b }) }, "invalid checksum"},
		"not gzip":          {func(f *fixture) { f.change("vocab", func([]byte) []byte { return []byte("<html>Log in</html>") }) }, "other than a gzip file"},
		"not a vocabulary":  {func(f *fixture) { f.change("vocab", zeros(10)) }, "vocabulary cannot be used"},
		"no vocabulary":     {setPath(""), "no path for its vocab"},
		"missing file":      {setPath("gone.gz"), "404"},
		"parent path":       {setPath("models/../../../vocab.spm.gz"), "does not stay inside"},
		"absolute path":     {setPath("/tmp/vocab.spm.gz"), "does not stay inside"},
		"path with a drive": {setPath(`..\..\vocab.spm.gz`), "does not stay inside"},
		"URL as a path":     {setPath("http://127.0.0.1:1/vocab.spm.gz"), "does not stay inside"},
		"registry down":     {func(f *fixture) { f.server.Close() }, "db/models.json cannot be read"},
		"not a registry": {func(f *fixture) {
			f.serve = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }
		}, "not a list of models"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.spoil(f)
			wantError(t, f.fetch("en-de"), c.want)
			check(t, filepath.WalkDir(filepath.Dir(f.cache.dir), func(path string, entry fs.DirEntry, err error) error {
				if strings.Contains(entry.Name(), "partial") || !entry.IsDir() && filepath.Base(filepath.Dir(path)) != ".locks" {
					t.Errorf("%s was left behind", path)
				}
				return err
			}))
		})
	}
}

func TestAFileThatIsLabelledAsEncodedArrivesToo(t *testing.T) {
	f := newFixture(t)
	f.serve = func(w http.ResponseWriter, r *http.Request) {
		if isWeights(r) {
			w.Header().Set("Content-Encoding", "gzip")
		}
		f.ServeHTTP(w, r)
	}
	check(t, f.fetch("en-de"))
}

// A stallingTransport answers with a body that never arrives.
type stallingTransport struct{}

func (stallingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	body, sink := io.Pipe()
	context.AfterFunc(r.Context(), func() { sink.CloseWithError(context.Cause(r.Context())) })
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestARegistryThatStallsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, err := NewRegistry("http://127.0.0.1:1")
		check(t, err)
		r.client = &http.Client{Transport: stallingTransport{}}
		_, err = r.Models(t.Context())
		wantError(t, err, "took more than 15s")
		wantError(t, r.download(t.Context(), r.url, file{name: "a", path: "a", maxBytes: 1}, t.TempDir(), nil), "nothing arrived for 30s")
	})
}

func TestFetchesAtOnceDownloadOnceAndOtherModelsDoNotWait(t *testing.T) {
	f := newFixture(t)
	f.add("en", "fr", testmodel.RandomBergamot{Pair: "enfr"})
	started, resume := make(chan struct{}, 10), make(chan struct{})
	f.serve = func(w http.ResponseWriter, r *http.Request) {
		if isWeights(r) && strings.Contains(r.URL.Path, "en-de") {
			started <- struct{}{}
			<-resume
		}
		f.ServeHTTP(w, r)
	}
	var fetches sync.WaitGroup
	for range 3 {
		fetches.Go(func() {
			if err := f.fetch("en-de"); err != nil {
				t.Error(err)
			}
		})
	}
	<-started
	err := f.fetch("en-fr")
	close(resume)
	fetches.Wait()
	if err != nil || len(started) > 0 {
		t.Errorf("got %v, and %d more downloads", err, len(started))
	}
}

func TestADamagedModelAndAKilledFetchAreReplaced(t *testing.T) {
	f := newFixture(t)
	check(t, f.fetch("en-de"))
	partial := filepath.Join(f.cache.dir, ".partial-en-de")
	check(t, os.CopyFS(partial, os.DirFS(f.cache.Dir("en-de"))))
	check(t, os.Truncate(filepath.Join(f.cache.Dir("en-de"), "vocab.spm"), 10))
	if models, err := f.cache.Models(); len(models) > 0 || err != nil {
		t.Errorf("the cache has %v, %v", models, err)
	}

	check(t, f.fetch("en-de"))
	_, err := checkpoint.Read(f.cache.Dir("en-de"))
	check(t, err)
	if _, err := os.Stat(partial); err == nil {
		t.Errorf("%s is still there", partial)
	}
}

func TestAFetchRemovesOtherModelsAbandonedDownloads(t *testing.T) {
	f := newFixture(t)
	abandoned, underWay := f.cache.Dir(partialPrefix+"en-fr"), f.cache.Dir(partialPrefix+"en-it")
	check(t, os.MkdirAll(abandoned, 0o755))
	check(t, os.MkdirAll(underWay, 0o755))
	unlock, err := f.cache.lock(t.Context(), "en-it")
	check(t, err)
	defer unlock()

	check(t, f.fetch("en-de"))
	if _, err := os.Stat(abandoned); err == nil {
		t.Error("the abandoned download is still there")
	}
	_, err = os.Stat(underWay)
	check(t, err)
}

func TestTheListIsSavedForAWhileAndOutlastsTheRegistry(t *testing.T) {
	f := newFixture(t)
	for range 2 {
		models, err := f.cache.Released(t.Context(), f.registry, time.Hour)
		if names(models) != "en-de" || err != nil || f.requests.Load() != 1 {
			t.Fatalf("got %v, %v after %d requests", models, err, f.requests.Load())
		}
	}
	saved, _ := filepath.Glob(filepath.Join(f.cache.dir, ".registry-*"))
	check(t, os.Chtimes(saved[0], time.Time{}, time.Now().Add(-time.Hour)))
	f.server.Close()
	models, err := f.cache.Released(t.Context(), f.registry, time.Hour)
	if names(models) != "en-de" || err == nil {
		t.Errorf("got %v, %v; want the old list and an error", models, err)
	}
}

func TestFilesComeFromTheMirrorThatHasTheList(t *testing.T) {
	for _, c := range []struct{ registry, baseURL, want string }{
		{"", mozillaBucket, mozillaBucket + "/"},
		{"http://127.0.0.1/ff", mozillaBucket, "http://127.0.0.1/ff/"},
		{"http://127.0.0.1", mozillaBucket + "/", "http://127.0.0.1/"},
		{"http://me:secret@127.0.0.1/ff/list.json", "", "http://me:secret@127.0.0.1/ff/"},
		{"http://127.0.0.1/db/models.json", "/files", "http://127.0.0.1/files"},
		{"http://me:secret@127.0.0.1/db/models.json", "http://127.0.0.2/files", "http://127.0.0.2/files"},
	} {
		r, err := NewRegistry(c.registry)
		check(t, err)
		base, err := r.baseOf(index{baseURL: c.baseURL})
		if err != nil || base.String() != c.want || strings.Contains(r.String(), "secret") {
			t.Errorf("%v with the base %q gives %v, %v; want %s", r, c.baseURL, base, err, c.want)
		}
	}
	for _, address := range []string{"mirror", "file:///models.json", "http://"} {
		_, err := NewRegistry(address)
		wantError(t, err, "http or https URL")
	}
}
