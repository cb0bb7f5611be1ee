package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/worker/builtin"
)

func TestSIGTERMDrainsAndExitsWithZero(t *testing.T) {
	fake := enginetest.NewFakeEngine(t, enginetest.Ready)
	address, server := startServe(t, engineFlag(fake.Command()))
	done := make(chan outcome)
	go func() { done <- tarry(t, "one\n", "translate", "--to=de", "--server", address) }()
	batch := fake.Batch()

	_ = server.Process.Signal(syscall.SIGTERM)
	for status := (outcome{}); !strings.Contains(status.stdout, "shutting down"); {
		status = tarry(t, "", "status", "--server", address)
		if status.status != 0 {
			t.Fatal(status.stderr)
		}
	}
	tarry(t, "late\n", "translate", "--to=de", "--server", address).expect(t, 1, "", "shutting down")

	fake.Answer(batch)
	(<-done).expect(t, 0, "ONE\n")
	fake.AwaitExit()
	if status := server.exitStatus(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestSIGKILLLeavesNoChild(t *testing.T) {
	fake := enginetest.NewFakeEngine(t, enginetest.Ready)
	address, server := startServe(t, engineFlag(fake.Command()))
	_ = server.Process.Kill()
	fake.AwaitExit()
	if status := server.exitStatus(); status != -1 {
		t.Errorf("exit status %d, want death by a signal", status)
	}
	tarry(t, "", "status", "--server", address).expect(t, 1, "", "no server answers at "+address)
}

func TestServeExitsWithTheStderrOfAnEngineThatNeverStarts(t *testing.T) {
	fake := enginetest.NewFakeEngine(t, "")
	fake.StayDown()
	tarry(t, "", "serve", "--listen=127.0.0.1:0", engineFlag(fake.Command())).
		expect(t, 1, "", "did not start", "exit status 3; its last words:\n"+enginetest.CrashMessage)
}

func TestStatusAndModelsDescribeAServerThatAFileConfigured(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": "max_queued: 77\nmax_streams: 1\nengine: " + strings.TrimPrefix(uppercaseEngine(), "--engine=")})
	t.Setenv("TARRY_MAX_STREAMS", "9")
	address, _ := startServe(t, "--config=tarry.yaml")
	t.Setenv("TARRY_SERVER", address)

	expectParts(t, tarry(t, "", "status").stdout, "0 running; at most 77", "at most 9", "live")
	expectParts(t, tarry(t, "", "status", "--json").stdout, `"maxQueued":`, `"waiting":`)
	tarry(t, "", "models").expect(t, 0, "SOURCE  TARGET  VIA  MODELS\nen      de           m\nen      fr           m\n")
	tarry(t, "Hi", "translate", "--to=de", "--model=other").expect(t, 1, "", `no model is called "other"`)
	tarry(t, "", "serve", "--listen", address).expect(t, 1, "", "address already in use")
	t.Setenv("TARRY_MODEL", "meant-for-serve")
	tarry(t, "Hi", "translate", "--to=de").expect(t, 0, "HI")
}

func TestServeFindsOtherFaultsBeforeItSetsUpAModel(t *testing.T) {
	inFolder(t, map[string]string{"keys.yaml": "not a list"})
	taken, _ := startServe(t, uppercaseEngine())
	for flag, want := range map[string]string{
		"--log-level=info":     "tarry models fetch", // With no other fault, the missing model is reported.
		"--api-keys=keys.yaml": "expected a list of keys",
		"--listen=" + taken:    "address already in use",
		"--http=" + taken:      "address already in use",
		"--metrics=" + taken:   "address already in use",
		"--nats=nats://[bad":   "--nats must be URLs",
	} {
		args := []string{"serve", "--listen=127.0.0.1:0", "--offline", "--cache-dir=cache", "--model", builtin.DefaultModel, flag}
		tarry(t, "", args...).expect(t, 1, "", want)
	}
}
