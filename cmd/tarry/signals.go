package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/cmd/tarry/internal/app"
)

// stopTimeout bounds how long a command that is no service cleans up after a signal. It may be
// blocked where no context reaches, such as in a write to a full pipe.
const stopTimeout = 5 * time.Second

// A signalError is the cause of a context that a signal has ended.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string { return e.signal.String() }

// exitStatus is what a shell reports for a process that the signal has killed.
func (e signalError) exitStatus() int { return 128 + int(e.signal) }

// isService reports whether the arguments run a command that outlives its terminal and bounds its own stop.
func isService(root *cobra.Command, args []string) bool {
	cmd, _, err := root.Find(args)
	return err == nil && slices.Contains([]string{"serve", "worker", app.NativeEngineCommand}, cmd.Name())
}

// watchSignals returns a context that ends, with a signalError, at SIGINT or SIGTERM. A second one kills
// the process. SIGHUP ends the context too, except for a service and under nohup.
func watchSignals(isService bool) context.Context {
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)

	// These signals never kill. Nobody reads the channel: unlike signal.Ignore, it does not affect children.
	harmless := make(chan os.Signal, 1)
	signal.Notify(harmless, syscall.SIGPIPE) // The write fails instead.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(harmless, syscall.SIGHUP) // A terminal that closes may send two.
		if !isService {
			signal.Notify(stops, syscall.SIGHUP)
		}
	}

	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		cause := signalError{(<-stops).(syscall.Signal)}
		signal.Stop(stops)
		cancel(cause)
		if !isService {
			time.AfterFunc(stopTimeout, func() { os.Exit(cause.exitStatus()) })
		}
	}()
	return ctx
}

// signalBehind returns the signal that explains a command's error, if one does.
func signalBehind(ctx context.Context, err error) (signalError, bool) {
	write, ok := errors.AsType[*fs.PathError](err)
	if ok && write.Path == os.Stdout.Name() && errors.Is(err, syscall.EPIPE) {
		return signalError{syscall.SIGPIPE}, true
	}
	return errors.AsType[signalError](context.Cause(ctx))
}
