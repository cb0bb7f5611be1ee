package config

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// CheckSecretFile returns an error if path, which should name a file of secrets, names nothing. The error
// does not quote path, since that may be a secret that was given in the file's place.
func CheckSecretFile(path string) error {
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("%w; give the path of a file (the value is not shown, since it may be a secret)", errors.Unwrap(err))
	}
	return nil
}

// CheckNotContent is [CheckSecretFile] for a file that may hold a secret among other things. It checks
// only a path that looks like YAML or PEM, so that other errors can quote the path.
func CheckNotContent(path string) error {
	if strings.Contains(path, "\n") || strings.Contains(path, ": ") || strings.Contains(path, `":`) || strings.Contains(path, "-----") {
		return CheckSecretFile(path)
	}
	return nil
}
