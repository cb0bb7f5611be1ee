package native

import (
	"context"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/tarry/tarry/internal/wire"
)

// gcPercent is low because the heap is mostly weights, which cost a collection next to nothing.
const gcPercent = 15

// Serve runs an engine, and speaks the engine protocol for it until in or ctx ends. It is
// meant to be a child process's whole work, and tunes that process's runtime.
func Serve(ctx context.Context, cfg Config, in io.Reader, out io.Writer) error {
	if err := cfg.validate(); err != nil {
		return err
	}
	cfg.Cores = cfg.cores()
	// The cores keep their threads busy. One more reads the input, and keeps its place in the
	// runtime while it blocks there, so it takes a second to start a new batch at once.
	runtime.GOMAXPROCS(cfg.Cores + 2)
	debug.SetGCPercent(gcPercent)
	return wire.Serve(ctx, New("native", cfg), in, out)
}
