package job

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/jobspec"
	"github.com/tarry/tarry/internal/loopback"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	completed = tarryv1.RunState_RUN_STATE_COMPLETED
	failed    = tarryv1.RunState_RUN_STATE_FAILED
	cancelled = tarryv1.RunState_RUN_STATE_CANCELLED

	incremental = tarryv1.RunMode_RUN_MODE_INCREMENTAL
	full        = tarryv1.RunMode_RUN_MODE_FULL
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// An engine's model "quick" answers in upper case, and "careful" in lower case. It refuses
// a sentence with "refuse" in it, warns of one with "doubt", and takes 7 h over one with "slow".
// It takes a minute over one with "tardy", which suits a test that watches the run, since that polls.
// An answer starts with its source, unless that is English. One with "mumble" is empty until the engine recovers.
// One with "swap" has its words in reverse.
type engine struct {
	mu   sync.Mutex
	seen []string

	hasRecovered atomic.Bool

	models []worker.Model // if nil, quick and careful translate from en into de and fr
}

func (*engine) Name() string { return "test" }

func (e *engine) Run(ctx context.Context, ready func(worker.Offer)) error {
	pairs := []worker.Pair{{Source: "en", Target: "de"}, {Source: "en", Target: "fr"}}
	models := e.models
	if models == nil {
		models = []worker.Model{{Name: "quick", Pairs: pairs}, {Name: "careful", Pairs: pairs}}
	}
	ready(worker.Offer{Slots: 32, BatchSentences: 1, Translate: e.translate, Models: models})
	<-ctx.Done()
	return nil
}

func (e *engine) translate(ctx context.Context, b *worker.Batch) error {
	text := b.Items[0].Text
	e.mu.Lock()
	e.seen = append(e.seen, text)
	e.mu.Unlock()

	result := worker.Result{Text: strings.ToUpper(text)}
	if b.Model == "careful" {
		result.Text = strings.ToLower(text)
	}
	if source := b.Items[0].Source; source != "en" {
		result.Text = source + ": " + result.Text
	}
	switch {
	case strings.Contains(text, "refuse"):
		result.Err = errors.New("refused")
	case strings.Contains(text, "doubt"):
		result.Warnings, result.WarningCodes = []string{"doubtful"}, []string{"low_confidence"}
	case strings.Contains(text, "mumble") && !e.hasRecovered.Load():
		result.Text = ""
	case strings.Contains(text, "swap"):
		words := strings.Fields(result.Text)
		slices.Reverse(words)
		result.Text = strings.Join(words, " ")
	case strings.Contains(text, "tardy"):
		time.Sleep(time.Minute)
	case strings.Contains(text, "slow"):
		select {
		case <-time.After(7 * time.Hour):
		case <-b.Cancelled():
		case <-ctx.Done():
		}
	}
	return b.Answer(0, result)
}

// A harness is a folder with a job called docs, a server, and a manager.
type harness struct {
	t      *testing.T
	dir    string
	engine engine
	server *server.Server
	*Manager
}

// newHarness takes the job's lines after its name. The server has no cache, unless cfg has.
func newHarness(t *testing.T, job string, files map[string]string, cfg ...server.Config) *harness {
	h := &harness{t: t, dir: t.TempDir()}
	cfg = append(cfg, server.Config{CacheBytes: -1})
	h.startServer(cfg[0])
	h.write(files)
	h.configure(job)
	h.Manager = h.newManager()
	return h
}

// startServer adds the harness's engine to those of cfg.
func (h *harness) startServer(cfg server.Config) {
	cfg.Engines, cfg.BatchTimeout = append(cfg.Engines, &h.engine), 1000*time.Hour
	h.server = must(server.Start(h.t.Context(), cfg))
	h.t.Cleanup(h.server.Shutdown)
}

// serve replaces the server with one that has the given models.
func (h *harness) serve(models ...worker.Model) {
	h.server.Shutdown()
	h.engine.models = models
	h.startServer(server.Config{CacheBytes: -1})
}

// model takes pairs such as "en de".
func model(name string, pairs ...string) worker.Model {
	m := worker.Model{Name: name}
	for _, pair := range pairs {
		source, target, _ := strings.Cut(pair, " ")
		m.Pairs = append(m.Pairs, worker.Pair{Source: source, Target: target})
	}
	return m
}

const plainJob = "input: en, output: '{target}', targets: [de], overlap: prefer-old"

func (h *harness) configure(job string) {
	h.write(map[string]string{"tarry.yaml": "jobs: [{name: docs, " + job + "}]"})
}

func (h *harness) newManager() *Manager {
	m := New(Config{
		Jobs: must(jobspec.Read(must(config.Open(h.path("tarry.yaml"))))), StateDir: h.path("state"),
		Connect: func(_ context.Context, use func(*client.Client) error) error {
			return loopback.With(h.server.Register, func(conn grpc.ClientConnInterface) error { return use(client.New(conn)) })
		},
	})
	h.t.Cleanup(func() { must(0, m.Close()) })
	return m
}

// reconfigure restarts the manager with another job.
func (h *harness) reconfigure(job string) {
	h.configure(job)
	h.restart()
}

// restart closes the manager, and makes another that has acquired nothing yet.
func (h *harness) restart() {
	must(0, h.Close())
	h.Manager = h.newManager()
}

func (h *harness) path(name string) string { return filepath.Join(h.dir, name) }

func (h *harness) write(files map[string]string) {
	for name, content := range files {
		must(0, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
		must(0, os.WriteFile(h.path(name), []byte(content), 0o600))
	}
}

// expectTree checks all the files below a folder, hidden ones too.
func (h *harness) expectTree(folder string, want map[string]string) {
	h.t.Helper()
	got, tree := make(map[string]string), os.DirFS(h.path(folder))
	must(0, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got[name] = string(must(fs.ReadFile(tree, name)))
		}
		return err
	}))
	if !maps.Equal(got, want) {
		h.t.Errorf("%s holds %.1000q, want %.1000q", folder, got, want)
	}
}

// expectWork checks what the engine has been given since the last look, in any order.
func (h *harness) expectWork(want ...string) {
	h.t.Helper()
	if got := h.work(); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		h.t.Errorf("the engine was given %.1000q, want %q", got, want)
	}
}

func (h *harness) work() []string {
	h.engine.mu.Lock()
	defer h.engine.mu.Unlock()
	seen := h.engine.seen
	h.engine.seen = nil
	return slices.Sorted(slices.Values(seen))
}

// call makes calls of JobService, with the job acquired.
func (h *harness) call(use func(tarryv1.JobServiceClient) error) error {
	return h.connect(func(conn grpc.ClientConnInterface) error { return use(tarryv1.NewJobServiceClient(conn)) })
}

// callMemory does the same for JobMemoryService.
func (h *harness) callMemory(use func(tarryv1.JobMemoryServiceClient) error) error {
	return h.connect(func(conn grpc.ClientConnInterface) error { return use(tarryv1.NewJobMemoryServiceClient(conn)) })
}

func (h *harness) connect(use func(grpc.ClientConnInterface) error) error {
	if h.runner("docs") == nil {
		if err := h.Acquire(); err != nil {
			return err
		}
	}
	return loopback.With(h.Register, use)
}

// run runs the job to its end.
func (h *harness) run(mode tarryv1.RunMode, force bool) (run *tarryv1.Run) {
	must(0, h.call(func(jobs tarryv1.JobServiceClient) error {
		stream := must(jobs.RunJob(h.t.Context(), &tarryv1.RunJobRequest{Job: "docs", Mode: mode, Force: force}))
		for {
			response, err := stream.Recv()
			if errors.Is(err, io.EOF) {
				return nil
			}
			run = must(response, err).GetRun()
		}
	}))
	return run
}

// start triggers a run, and leaves it going.
func (h *harness) start(mode tarryv1.RunMode) {
	must(0, h.call(func(jobs tarryv1.JobServiceClient) error {
		_, err := must(jobs.RunJob(h.t.Context(), &tarryv1.RunJobRequest{Job: "docs", Mode: mode})).Recv()
		return err
	}))
}

// update does an incremental run, which must complete, write so many files, and have
// exactly the problems that are given as a path and a part of its message.
func (h *harness) update(written uint32, problems ...string) *tarryv1.Run {
	h.t.Helper()
	run := h.run(incremental, false)
	ok := run.GetState() == completed && run.GetFilesWritten() == written && run.GetFilesDone() == run.GetFiles() && len(run.GetProblems()) == len(problems)/2
	for pair := range slices.Chunk(problems, 2) {
		ok = ok && slices.ContainsFunc(run.GetProblems(), func(p *tarryv1.FileProblem) bool {
			return p.GetPath() == h.path(pair[0]) && strings.Contains(p.GetMessage(), pair[1])
		})
	}
	if !ok {
		h.t.Errorf("run = %v, want %d written and the problems %q", run, written, problems)
	}
	return run
}

// expectFailure does an incremental run, which must fail with each part in its reason.
func (h *harness) expectFailure(parts ...string) *tarryv1.Run {
	h.t.Helper()
	run := h.run(incremental, false)
	if run.GetState() != failed || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(run.GetReason(), part) }) {
		h.t.Errorf("run = %v, want it to fail with %q", run, parts)
	}
	return run
}

func (h *harness) history() []*tarryv1.Run {
	runs := must(service{m: h.Manager}.ListRuns(h.t.Context(), &tarryv1.ListRunsRequest{Job: "docs"})).GetRuns()
	slices.Reverse(runs)
	return runs
}

type files = map[string]string
