// Package child runs processes that do not outlive their parent.
package child

import (
	"context"
	"os/exec"
	"runtime"
	"time"
)

// pipeDelay bounds the wait for a dead child's pipes, which a stray grandchild may
// hold open.
const pipeDelay = time.Second

// Command is [exec.CommandContext] for a child that is to be passed to [Run].
//
// Where the system allows, the child leads its own process group, so that Ctrl-C
// reaches only the parent and the end of ctx kills the child's children too.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = pipeDelay
	isolate(cmd)
	return cmd
}

// Run runs cmd to its end, and then kills what is left of its process group.
func Run(cmd *exec.Cmd) error {
	// Linux sends the parent-death signal when the thread that started the child
	// ends, so that thread must not pass to a goroutine that might end it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if err := cmd.Start(); err != nil {
		return err
	}
	defer cmd.Cancel() //nolint:errcheck // It fails only if no process is left.
	return cmd.Wait()
}
