package atomicfile

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// openUnnamed returns a new file in dir that has no name, so that the system removes it however the
// process ends. It returns nil where that cannot be done.
func openUnnamed(dir string) *os.File {
	file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o666)
	if err != nil {
		return nil
	}
	if _, err := os.Stat(procPath(file)); err != nil { // Without /proc, link would fail.
		file.Close()
		return nil
	}
	return file
}

// link gives a name to a file from openUnnamed.
func link(file *os.File, path string) error {
	return os.NewSyscallError("linkat", unix.Linkat(unix.AT_FDCWD, procPath(file), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW))
}

func procPath(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }
