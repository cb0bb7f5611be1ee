package builtin

import (
	"fmt"
	"os/exec"

	"github.com/tarry/tarry/internal/child"
)

// A childError is the failure of a set-up command.
type childError struct {
	cause  error
	status int    // Its exit status, or -1 if it has none.
	output string // The end of what it wrote.
}

func (e *childError) Error() string {
	if e.output == "" {
		return e.cause.Error()
	}
	return fmt.Sprintf("%v:\n%s", e.cause, e.output)
}

// run runs cmd, and returns any failure as a *childError. Output that has nowhere else to
// go is shown only in that error.
func run(cmd *exec.Cmd) error {
	var tail child.Tail
	cmd.Stderr = &tail
	if cmd.Stdout == nil {
		cmd.Stdout = &tail
	}
	if err := child.Run(cmd); err != nil {
		return &childError{cause: err, status: cmd.ProcessState.ExitCode(), output: tail.String()}
	}
	return nil
}
