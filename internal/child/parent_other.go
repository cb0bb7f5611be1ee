//go:build unix && !linux

package child

import "syscall"

// dieWithParent does nothing here: a child learns of its parent's death only from
// the end of its input.
func dieWithParent(*syscall.SysProcAttr) {}
