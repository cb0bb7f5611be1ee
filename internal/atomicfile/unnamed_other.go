//go:build !linux

package atomicfile

import (
	"errors"
	"os"
)

// openUnnamed returns nil, because only Linux can name a file after it is written.
func openUnnamed(string) *os.File { return nil }

func link(*os.File, string) error { return errors.ErrUnsupported }
