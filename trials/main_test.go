//go:build linux

package trials

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/child"
)

const (
	// waitTimeout bounds a wait that fails a trial only if something is broken.
	waitTimeout = 2 * time.Minute
	// pollInterval is the pause between two looks at a state that no event announces.
	pollInterval = 50 * time.Millisecond
)

// programs is the folder that tarry is built into.
var binDir string

func TestMain(m *testing.M) {
	roles := map[string]func(args []string) error{engineRole: runEngine, brokerRole: runBroker}
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		exitOn(roles[os.Args[1]](os.Args[2:]))
		syscall.Exit(0) // Under the race detector, os.Exit(0) first sleeps for a second.
	}

	flag.Parse()
	var err error
	binDir, err = os.MkdirTemp("", "tarry-trials")
	exitOn(err)
	defer os.RemoveAll(binDir)
	m.Run()
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// releaseBinary returns the path of tarry, built as it is for users.
func releaseBinary(tb testing.TB) string {
	tb.Helper()
	return build(tb, "tarry", "CGO_ENABLED=0")
}

// raceBinary returns the path of tarry, with the race detector if the test has it.
func raceBinary(tb testing.TB) string {
	tb.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return build(tb, "tarry-race", "CGO_ENABLED=1", "-race")
	}
	return releaseBinary(tb)
}

func build(tb testing.TB, name, env string, flags ...string) string {
	tb.Helper()
	path := filepath.Join(binDir, name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	var output child.Tail
	args := slices.Concat([]string{"build", "-buildvcs=false", "-o", path}, flags, []string{"../cmd/tarry"})
	cmd := child.Command(tb.Context(), "go", args...)
	cmd.Env = append(os.Environ(), env)
	cmd.Stderr = &output
	if err := child.Run(cmd); err != nil {
		tb.Fatalf("building tarry: %v\n%s", err, &output)
	}
	return path
}

// eventually polls until check finds nothing wrong. If that takes too long, it returns
// what was wrong last.
func eventually(ctx context.Context, check func() error) error {
	for start := time.Now(); ; {
		err := check()
		if err == nil {
			return nil
		}
		if time.Since(start) > waitTimeout {
			return fmt.Errorf("after %v: %w", waitTimeout, err)
		}
		if !sleep(ctx, pollInterval) {
			return context.Cause(ctx)
		}
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
