package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"go.uber.org/goleak"

	"github.com/tarry/tarry/cmd/tarry/internal/app"
	"github.com/tarry/tarry/internal/enginetest"
)

// asTarry, as the first argument, makes the test binary run as the command.
const asTarry = "be-tarry"

func TestMain(m *testing.M) {
	enginetest.Main()
	if len(os.Args) > 1 && os.Args[1] == asTarry {
		os.Args = os.Args[1:]
		main()
	}
	// The command starts its own executable, which is this one, as the native engine.
	if len(os.Args) > 1 && os.Args[1] == app.NativeEngineCommand {
		main()
	}
	// No test may reach for Mozilla's registry. Those that need one start their own.
	os.Setenv("TARRY_MODEL_REGISTRY", "http://127.0.0.1:1")
	goleak.VerifyTestMain(m)
}

func engineFlag(command []string) string { return "--engine=" + shellquote.Join(command...) }

func uppercaseEngine() string { return engineFlag(enginetest.UppercaseEngine()) }

func command(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute) // A first run downloads the model.
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, os.Args[0], append([]string{asTarry}, args...)...)
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "TARRY_HTTP=off")
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

func tarry(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := command(t, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout: stdout.String(), stderr: stderr.String(), status: cmd.ProcessState.ExitCode()}
}

// expect checks the status, the whole of stdout, and that stderr has each of the parts.
func (o outcome) expect(t *testing.T, status int, stdout string, stderr ...string) {
	t.Helper()
	if o.status != status || o.stdout != stdout {
		t.Errorf("status %d and output %.300q, want %d and %.300q; stderr: %s", o.status, o.stdout, status, stdout, o.stderr)
	}
	expectParts(t, o.stderr, stderr...)
}

func expectParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// start runs a command until the test ends.
func start(t *testing.T, cmd *exec.Cmd) *serveProcess {
	t.Helper()
	logs, sink := io.Pipe()
	cmd.Stderr = sink
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait()
		sink.Close()
	}()
	p := &serveProcess{Cmd: cmd, exited: exited, log: follow(logs)}
	t.Cleanup(func() { p.stop() })
	return p
}

// startServe runs tarry serve until the test ends, and returns its address.
func startServe(t *testing.T, args ...string) (string, *serveProcess) {
	t.Helper()
	p := start(t, command(t, append([]string{"serve", "--listen=127.0.0.1:0"}, args...)...))
	p.startUpLog = p.awaitLog(t, `"msg":"serving"`)
	var entry struct{ Address, HTTP string }
	if err := json.Unmarshal([]byte(p.startUpLog[strings.LastIndex(p.startUpLog, `{"level"`):]), &entry); err != nil {
		t.Fatal(err)
	}
	p.url = entry.HTTP
	return entry.Address, p
}

// follow passes on the lines of a log until it ends, and drops lines while the channel is full.
func follow(log io.Reader) <-chan string {
	out := make(chan string, 1024)
	go func() {
		defer close(out)
		for lines := bufio.NewReader(log); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			select {
			case out <- line:
			default:
			}
		}
	}()
	return out
}

type serveProcess struct {
	*exec.Cmd
	exited     <-chan struct{}
	startUpLog string
	url        string
	log        <-chan string // the lines that have not been read yet
}

// awaitLog returns the log's next lines, up to one that has the text.
func (r *serveProcess) awaitLog(t *testing.T, want string) string {
	t.Helper()
	var seen strings.Builder
	for line := range r.log {
		seen.WriteString(line)
		if strings.Contains(line, want) {
			return seen.String()
		}
	}
	t.Fatalf("tarry ended before it logged %q:\n%s", want, &seen)
	return ""
}

// stop sends SIGTERM, and returns the exit status.
func (r *serveProcess) stop() int {
	_ = r.Process.Signal(syscall.SIGTERM)
	return r.exitStatus()
}

func (r *serveProcess) exitStatus() int {
	<-r.exited
	return r.ProcessState.ExitCode()
}

// inFolder moves the test to a new folder with the given files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func expectFile(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}
