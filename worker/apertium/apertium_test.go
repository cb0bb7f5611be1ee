package apertium

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tarry/tarry/scheduler"
	"github.com/tarry/tarry/worker"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t *testing.T, mode string) (*worker.Pool, error) {
	if _, err := exec.LookPath(modeReader); err != nil && os.Getenv("CI") == "" {
		t.Skip("Apertium is not installed")
	}
	engine, err := New(t.Context(), mode)
	if err != nil {
		return nil, err
	}
	pool, err := worker.Start(t.Context(), worker.Config{
		Engines: []worker.Engine{engine}, Queue: scheduler.Config{MaxQueued: 10_000}, BatchTimeout: time.Hour, EngineWait: time.Hour,
	})
	if err == nil {
		t.Cleanup(pool.Close)
	}
	return pool, err
}

func TestEachSentenceGetsItsOwnAnswerWhateverItHolds(t *testing.T) {
	pool, err := start(t, "eng-spa")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"The dog is black.":                 "El perro es negro.",
		`dog \ [ ] ^ $ / @ < > { } ~ dog`:   `Perro \ [ ] ^ $ / @ < > { } ~ perro`,
		"The dog\x00\uFFFF is black.":       "El perro es negro.",
		"The dog is X1.":                    "El perro es X1.",
		strings.Repeat("The dog. ", 20_000): strings.TrimSpace(strings.Repeat("El perro. ", 20_000)), // more than the pipes hold
	}
	var texts []string
	for text := range want {
		texts = append(texts, text)
	}
	var answered sync.WaitGroup
	answered.Add(len(texts))
	_, err = pool.Submit(t.Context(), worker.Work{
		Terms: scheduler.Terms{Model: "apertium:eng-spa"}, Pair: worker.Pair{Source: "en", Target: "es"}, Texts: texts,
		Done: func(i int, got worker.Outcome) {
			defer answered.Done()
			if got.Err != nil || !strings.EqualFold(got.Text, want[texts[i]]) {
				t.Errorf("%.80q became %.80q, %v", texts[i], got.Text, got.Err)
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	answered.Wait()
	if restarts := pool.Status()[0].Restarts; restarts != 0 {
		t.Errorf("%d restarts", restarts)
	}
}

func TestAModeThatCannotRunSaysWhy(t *testing.T) {
	broken := filepath.Join(t.TempDir(), "eng-deu.mode")
	if err := os.WriteFile(broken, []byte("lt-proc 'absent.bin'"), 0o600); err != nil {
		t.Fatal(err)
	}
	for mode, want := range map[string]string{"eng-xyz": `"eng-spa"`, broken: "absent.bin", "absent.mode": "no such file"} {
		if _, err := start(t, mode); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", mode, err, want)
		}
	}
	t.Setenv("PATH", "")
	if _, err := New(t.Context(), "eng-spa"); err == nil || !strings.Contains(err.Error(), "install apertium") {
		t.Errorf("with no Apertium: %v", err)
	}
}

func TestAModesNameGivesItsLanguages(t *testing.T) {
	for mode, want := range map[string]string{"eng-spa": "en es", "spa-eng_US": "es en-US", "es-cat_valencia_uni": "es ca", "eng-spa-tagger": " "} {
		if p, _ := pairOf(mode); p.Source+" "+p.Target != want {
			t.Errorf("%s is %+v", mode, p)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(`a\[~]^b$ \`)
	f.Fuzz(func(t *testing.T, text string) {
		plain := strings.NewReplacer("\x00", " ", "\uFFFF", " ").Replace(strings.ToValidUTF8(text, "\uFFFD"))
		if sent := encode(text); strings.Count(sent, "\x00") != 1 || decode(sent) != strings.Join(strings.Fields(plain), " ") {
			t.Errorf("%q came back as %q", sent, decode(sent))
		}
	})
}

func TestAPanicAtTheStartEndsTheRun(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no shell")
	}
	err := runPipeline(t.Context(), "cat", func(*pipeline) { panic("secret") })
	if !strings.Contains(err.Error(), "panic: a value of type string") {
		t.Errorf("the run ended with: %v", err)
	}
}
