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
	// patience bounds a wait that fails a trial only if something is broken.
	patience = 2 * time.Minute
	// pollEvery paces the wait for a state that another process announces to nobody.
	pollEvery = 50 * time.Millisecond
)

// programs is the folder that tarry is built into.
var programs string

func TestMain(m *testing.M) {
	roles := map[string]func(args []string) error{engineRole: beEngine, brokerRole: beBroker}
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		exitOn(roles[os.Args[1]](os.Args[2:]))
		syscall.Exit(0) // under the race detector, os.Exit(0) first sleeps for a second
	}

	flag.Parse()
	var err error
	programs, err = os.MkdirTemp("", "tarry-trials")
	exitOn(err)
	defer os.RemoveAll(programs)
	m.Run()
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// released returns the path of tarry, built as it is for users.
func released(tb testing.TB) string {
	tb.Helper()
	return build(tb, "tarry", "CGO_ENABLED=0")
}

// watched returns the path of tarry, with the race detector if the test has it.
func watched(tb testing.TB) string {
	tb.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return build(tb, "tarry-race", "CGO_ENABLED=1", "-race")
	}
	return released(tb)
}

func build(tb testing.TB, name, env string, flags ...string) string {
	tb.Helper()
	path := filepath.Join(programs, name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	var output child.Tail
	cmd := child.Command(tb.Context(), "go", slices.Concat([]string{"build", "-buildvcs=false", "-o", path}, flags, []string{"../cmd/tarry"})...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env), &output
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
		if time.Since(start) > patience {
			return fmt.Errorf("after %v: %w", patience, err)
		}
		if !pause(ctx, pollEvery) {
			return context.Cause(ctx)
		}
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
