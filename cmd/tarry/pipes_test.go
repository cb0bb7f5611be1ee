//go:build unix

package main

import (
	"io"
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/tarry/tarry/internal/accesstest"
)

// pipeOf returns a path like that of a shell's <(...): the next command can read the content
// from it only once. That command inherits the pipe, so tests that use it cannot be parallel.
func pipeOf(t *testing.T, content string) string {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	if _, err := io.WriteString(w, content); err != nil {
		t.Fatal(err)
	}
	fd, err := syscall.Dup(int(r.Fd())) // Unlike the original, a duplicate stays open across exec.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { syscall.Close(fd) })
	return "/dev/fd/" + strconv.Itoa(fd)
}

func TestTheConfigurationCanComeFromStandardInput(t *testing.T) {
	config := "max_queued: 77\n" + jobYAML("prefer-old", "{mode: full, every: 3h, takes: 1h}")
	run := func(args ...string) outcome {
		return tarry(t, config, append(args, "--config=/dev/stdin", "--state-dir="+t.TempDir())...)
	}
	run("check").expectOutput(t, 0, "/dev/stdin is valid, with 1 job.")
	run("jobs", "list").expectOutput(t, 0, "docs  de")
	run("simulate").expectOutput(t, 0, "docs")
}

func TestEveryFileOfAServerAndItsClientCanBeAPipe(t *testing.T) {
	cert, key := accesstest.Certificate(t, "both ends")
	address, _ := startServe(t, uppercaseEngine(), "--state-dir="+t.TempDir(),
		"--config="+pipeOf(t, "max_queued: 77\n"+jobYAML("prefer-old", "")), "--api-keys="+pipeOf(t, keysYAML),
		"--tls-cert="+pipeOf(t, cert), "--tls-key="+pipeOf(t, key), "--tls-client-ca="+pipeOf(t, cert))
	run := func(args ...string) outcome {
		return tarry(t, "", append(args, "--server", address,
			"--server-ca="+pipeOf(t, cert), "--client-cert="+pipeOf(t, cert), "--client-key="+pipeOf(t, key))...)
	}
	run("status").expectOutput(t, 1, "needs an API key")
	run("status", "--api-key=hush-a").expectOutput(t, 0, "at most 77")
	run("jobs", "list", "--api-key=hush-r").expectOutput(t, 0, "docs  de")
}

func TestTheTLSFilesOfAFleetCanBePipes(t *testing.T) {
	cert, key := accesstest.Certificate(t, "both ends")
	withTLS := func(args ...string) []string {
		return append(args, "--nats-ca="+pipeOf(t, cert), "--nats-cert="+pipeOf(t, cert), "--nats-key="+pipeOf(t, key))
	}
	first, broker := startDispatcher(t, withTLS("--nats-listen=127.0.0.1:0")...)
	expectWorkerServes(t, first, withTLS("--nats", broker)...)
	second, _ := startDispatcher(t, withTLS("--nats", broker)...)
	awaitStatus(t, second, "w1/")
}
