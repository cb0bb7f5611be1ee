package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tarry/tarry/internal/native"
	"github.com/tarry/tarry/internal/native/t5"
	"github.com/tarry/tarry/internal/testmodel"
	"github.com/tarry/tarry/worker/builtin"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// useEmptyMachine gives the command a new cache, which it returns, and no programs.
func useEmptyMachine(t *testing.T) string {
	cache := t.TempDir()
	t.Setenv("TARRY_CACHE_DIR", cache)
	t.Setenv("PATH", "")
	return cache
}

func TestWithAnEmptyCacheAndNothingOnPATHItTranslates(t *testing.T) {
	useEmptyMachine(t)
	const english, german = "Where is the railway station?\n", "Wo ist der Bahnhof?\n"
	tarry(t, english, "translate", "--to", "de").expect(t, 0, german, "242 MB of 242 MB")
	tarry(t, english, "translate", "--to", "de", "--offline", "--in-process").expect(t, 0, german)

	kernel, err := native.Kernel()
	noError(t, err)
	listed := strings.Join(strings.Fields(tarry(t, "", "models").stdout), " ")
	expectParts(t, listed, "google-t5/t5-small en>de en>fr en>ro native "+kernel)
}

func TestABergamotFolderTranslatesWithNoCache(t *testing.T) {
	folder, err := testmodel.Bergamot(t.Context(), "enpt")
	noError(t, err)
	cache := useEmptyMachine(t)
	tarry(t, "The house is small.\n", "translate", "--to=pt", "--offline", "--model", folder).expect(t, 0, "A casa é pequena.\n")
	tarry(t, "", "translate", "--to=pt", "--backend=ctranslate2", "--model", folder).expect(t, 1, "", "only the native backend")
	expectEntries(t, cache, 0)
}

func TestBothBackendsServeSideBySide(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": `
backend: auto
device: cpu
models:
  - google-t5/t5-small
  - {name: careful, from: google-t5/t5-small, beam: 2}
`})
	address, _ := startServe(t, "--config=tarry.yaml")
	expectParts(t, tarry(t, "", "status", "--server", address).stdout, "builtin-2", "native", "ctranslate2")
	for _, model := range []string{builtin.DefaultModel, "careful"} {
		tarry(t, "The house is small.", "translate", "--server", address, "--to=de", "--model", model).expect(t, 0, "Das Haus ist klein.")
	}
}

func TestACacheFromBeforeTheNativeBackendServesOffline(t *testing.T) {
	const english, german = "Where is the railway station?", "Wo ist der Bahnhof?"
	tarry(t, english, "translate", "--to=de", "--backend=ctranslate2").expect(t, 0, german)
	models, err := builtin.List(os.Getenv("TARRY_CACHE_DIR"))
	noError(t, err)
	shared := filepath.Dir(filepath.Dir(models[0].Dir))

	cache := useEmptyMachine(t)
	for _, part := range []string{"engine", "envs", "models"} {
		noError(t, os.Symlink(filepath.Join(shared, part), filepath.Join(cache, part)))
	}
	tarry(t, english, "translate", "--to=de", "--offline", "--device=cpu").expect(t, 0, german, "CTranslate2's copy")
	expectEntries(t, cache, 3)
}

// A pausingHub serves a small T5, and stops halfway through the first download of its weights.
type pausingHub struct {
	resume    chan struct{}
	downloads atomic.Int64
}

func startPausingHub(t *testing.T) *pausingHub {
	dir := t.TempDir()
	noError(t, testmodel.RandomT5{}.WriteCheckpoint(dir))
	weights, err := os.ReadFile(filepath.Join(dir, t5.CheckpointFile))
	noError(t, err)
	h := &pausingHub{resume: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Base(r.URL.Path)
		if name != t5.CheckpointFile || r.Method != http.MethodGet || h.downloads.Add(1) > 1 {
			http.ServeFile(w, r, filepath.Join(dir, name))
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(weights)))
		_, _ = w.Write(weights[:len(weights)/2])
		_ = http.NewResponseController(w).Flush()
		select {
		case <-h.resume:
			_, _ = w.Write(weights[len(weights)/2:])
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "900")
	return h
}

// startFetch runs tarry models fetch until it has printed a line with the phrase.
func startFetch(t *testing.T, phrase string) *exec.Cmd {
	t.Helper()
	cmd := command(t, "models", "fetch")
	stderr, err := cmd.StderrPipe()
	noError(t, err)
	noError(t, cmd.Start())
	var printed strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(stderr, &printed)); lines.Scan(); {
		if strings.Contains(lines.Text(), phrase) {
			return cmd
		}
	}
	t.Fatalf("it ended (%v) without printing %q:\n%s", cmd.Wait(), phrase, &printed)
	return nil
}

const partlyDownloaded = "B of "

func TestTwoProcessesAtOnceDownloadOnce(t *testing.T) {
	cache, hub := useEmptyMachine(t), startPausingHub(t)
	first := startFetch(t, partlyDownloaded)
	second := startFetch(t, "Waiting for another process")
	close(hub.resume)
	noError(t, first.Wait())
	noError(t, second.Wait())
	if n := hub.downloads.Load(); n != 1 {
		t.Errorf("%d downloads, want 1", n)
	}
	expectEntries(t, filepath.Join(cache, "native-v1"), 1)
}

func TestADownloadThatWasKilledIsClearedAwayAndRepeated(t *testing.T) {
	cache := useEmptyMachine(t)
	startPausingHub(t)
	killed := startFetch(t, partlyDownloaded)
	noError(t, killed.Process.Kill())
	_ = killed.Wait()
	expectEntries(t, filepath.Join(cache, "native-v1"), 1)
	tarry(t, "", "models").expect(t, 0, "", "No model is installed")

	expectParts(t, tarry(t, "", "models", "fetch").stdout, builtin.DefaultModel)
	expectEntries(t, filepath.Join(cache, "native-v1"), 1)
}

func expectEntries(t *testing.T, dir string, want int) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) != want {
		t.Errorf("%s holds %v, %v; want %d entries", dir, entries, err, want)
	}
}
