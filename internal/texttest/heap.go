package texttest

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
)

// Allocated returns the bytes that are allocated while f runs, whether or not they are freed.
func Allocated(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// Held returns the bytes of heap that stay live because of f's result.
func Held(f func() any) int {
	before := collect()
	result := f()
	after := collect()
	runtime.KeepAlive(result)
	return after - before
}

// Peak returns the most bytes of heap that a collection finds live because of f, while it runs.
// It is too high unless the test has called [StopTheWorld].
func Peak(f func()) int {
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	before := collect()
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	for peak := before; ; runtime.Gosched() {
		peak = max(peak, liveBytes())
		select {
		case <-done:
			return peak - before
		default:
		}
	}
}

// StopTheWorld reports whether the garbage collector stops the program while it marks, so that it
// takes nothing dead for live. If not, it runs the test in a new process where that is so, and the caller should return.
func StopTheWorld(t *testing.T) bool {
	t.Helper()
	const setting = "gcstoptheworld=1"
	if strings.Contains(os.Getenv("GODEBUG"), setting) {
		return true
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "GODEBUG="+setting, "GOMAXPROCS=1")
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Error(err)
	}
	return false
}

// collect frees all that is dead, and returns the bytes that are left.
func collect() int {
	runtime.GC()
	runtime.GC() // A sync.Pool keeps its contents through one collection.
	return liveBytes()
}

func liveBytes() int {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}
