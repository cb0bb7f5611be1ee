//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/tarry/tarry/internal/enginetest"
)

func TestASignalLeavesTheOutputAsItWasAndNothingBesideIt(t *testing.T) {
	statuses := map[syscall.Signal]int{syscall.SIGHUP: 129, syscall.SIGINT: 130, syscall.SIGTERM: 143}
	if runtime.GOOS == "linux" {
		statuses[syscall.SIGKILL] = -1
	}
	for signal, want := range statuses {
		t.Run(signal.String(), func(t *testing.T) {
			inFolder(t, map[string]string{"in.txt": "one\n", "out/old.txt": "old"})
			fake := enginetest.NewFakeEngine(t, enginetest.Ready)
			p := start(t, command(t, "translate", "--to=de", "--output=out/old.txt", "in.txt", engineFlag(fake.Command())))
			fake.Batch()
			_ = p.Process.Signal(signal)
			if status := p.exitStatus(); status != want {
				t.Errorf("exit status %d, want %d", status, want)
			}
			fake.AwaitExit()
			expectFile(t, "out/old.txt", "old")
			expectEntries(t, "out", 1)
		})
	}
}

func TestUnderNohupACommandOutlivesSIGHUP(t *testing.T) {
	inFolder(t, map[string]string{"in.txt": "one\n"})
	fake := enginetest.NewFakeEngine(t, enginetest.Ready)
	cmd := command(t, "translate", "--to=de", "--output=out.txt", "in.txt", engineFlag(fake.Command()))
	cmd.Path = must(exec.LookPath("sh"))
	cmd.Args = append([]string{"sh", "-c", `trap "" HUP; exec "$@"`, "sh"}, cmd.Args...)
	p := start(t, cmd)
	batch := fake.Batch()
	_ = p.Process.Signal(syscall.SIGHUP)
	fake.Answer(batch)
	if status := p.exitStatus(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	expectFile(t, "out.txt", "ONE\n")
}

func TestASignalEndsACommandThatIsBlockedOnItsConfiguration(t *testing.T) {
	t.Chdir(t.TempDir())
	noError(t, syscall.Mkfifo("tarry.yaml", 0o600))
	p := start(t, command(t, "check", "tarry.yaml"))
	fifo, err := os.OpenFile("tarry.yaml", os.O_WRONLY, 0) // This returns once the command has opened it.
	noError(t, err)
	defer fifo.Close()
	_ = p.Process.Signal(syscall.SIGHUP)
	if status := p.exitStatus(); status != 129 {
		t.Errorf("exit status %d", status)
	}
}

func TestTranslateEndsQuietlyOnceNobodyReadsItsOutput(t *testing.T) {
	cmd := command(t, "translate", "--to=de", uppercaseEngine())
	stdin, stdout := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	p := start(t, cmd)
	stdout.Close()
	fmt.Fprintln(stdin, "Hello.")
	for line := range p.log {
		if strings.Contains(line, "pipe") {
			t.Errorf("it said: %s", line)
		}
	}
	if status := p.exitStatus(); status != 141 {
		t.Errorf("exit status %d", status)
	}
}

func TestAServerDrainsThoughNobodyReadsItsLog(t *testing.T) {
	cmd := command(t, "serve", "--listen=127.0.0.1:0", uppercaseEngine())
	log := must(cmd.StderrPipe())
	noError(t, cmd.Start())
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), `"msg":"serving"`) {
			break
		}
	}
	log.Close()
	_ = cmd.Process.Signal(syscall.SIGHUP)
	_ = cmd.Process.Signal(syscall.SIGTERM)
	noError(t, cmd.Wait())
}
