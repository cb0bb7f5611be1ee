// Package config fills in the flags that a command line left out: from TARRY_*
// variables, and then from a YAML file whose keys are the flags' names.
package config

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// FileFlag is the flag that names the file.
const FileFlag = "config"

// JobsKey is the one key of the file that is not a flag.
const JobsKey = "jobs"

const commandAnnotation = "tarry:command"

// MarkCommand says that the flag's values are commands, which are split as a shell would.
func MarkCommand(f *pflag.Flag) { f.Annotations = map[string][]string{commandAnnotation: nil} }

// Fill sets the flags that the command line left out, and leaves them marked unchanged.
//
// The variable of --max-queued is TARRY_MAX_QUEUED, and counts unless it is empty. Every
// key of the file must name one of the known flags, with dashes or underscores; those that
// are not in flags are skipped, so that several commands can share a file. A value there
// that starts with ./ or ../ is relative to the file.
//
// Fill returns the file's top mapping, or the zero Node if there is no file, so that nobody
// has to read the file again. It may be a pipe.
func Fill(flags, known *pflag.FlagSet) (Node, error) {
	unset := make(map[string]*pflag.Flag)
	var errs []error
	flags.VisitAll(func(f *pflag.Flag) {
		name := "TARRY_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		switch value := os.Getenv(name); {
		case f.Changed:
		case value == "":
			unset[f.Name] = f
		default:
			if err := f.Value.Set(value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	file := flags.Lookup(FileFlag)
	if len(errs) > 0 || file == nil || file.Value.String() == "" {
		return Node{}, errors.Join(errs...)
	}
	if err := CheckNotContent(file.Value.String()); err != nil {
		return Node{}, fmt.Errorf("--%s: %w", FileFlag, err)
	}
	root, err := Open(file.Value.String())
	if err != nil {
		return Node{}, err
	}
	return root, root.Fields(func(name string, value Node) error {
		switch {
		case name != JobsKey && known.Lookup(name) == nil:
			return ErrUnknownKey
		case unset[name] != nil:
			return value.setFlag(unset[name])
		}
		return nil
	})
}
