//go:build !unix

package child

import "os/exec"

func isolate(*exec.Cmd) {}
