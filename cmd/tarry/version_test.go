package main

import (
	"fmt"
	"runtime"
	"testing"
)

// A test binary has no version. Those of real builds are checked by make test-install.
func TestTheCommandAndTheFlagPrintOneVersion(t *testing.T) {
	t.Setenv("TARRY_VERSION", "1.2.3") // A deployment's script may set this.
	want := fmt.Sprintf("tarry (devel) %s %s/%s\n", runtime.Version(), runtime.GOOS, runtime.GOARCH)
	tarry(t, "", "version").expect(t, 0, want)
	tarry(t, "", "--version").expect(t, 0, want)
}
