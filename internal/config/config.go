// Package config fills in the flags that a command line left out: from TARRY_*
// variables, and then from a YAML file whose keys are the flags' names.
package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// maxFileBytes is far above any real configuration.
const maxFileBytes = 1 << 20

// FileFlag is the flag that names the file.
const FileFlag = "config"

const commandAnnotation = "tarry:command"

// MarkCommand says that the flag's values are commands, which are split as a shell would.
func MarkCommand(f *pflag.Flag) { f.Annotations = map[string][]string{commandAnnotation: nil} }

// Fill sets the flags that the command line left out, and leaves them marked unchanged.
//
// The variable of --max-queued is TARRY_MAX_QUEUED, and counts unless it is empty. Every
// key of the file must name one of the known flags, with dashes or underscores; those that
// flags lacks are passed over, so that several commands can share a file. A value there
// that starts with ./ or ../ is relative to the file.
func Fill(flags, known *pflag.FlagSet) error {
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
	if file := flags.Lookup(FileFlag); len(errs) == 0 && file != nil && file.Value.String() != "" {
		return fromFile(unset, known, file.Value.String())
	}
	return errors.Join(errs...)
}

func fromFile(unset map[string]*pflag.Flag, known *pflag.FlagSet, path string) error {
	root, err := read(path)
	if err != nil {
		return err
	}
	seen := make(map[string]int)
	for i := 0; i < len(root.Content); i += 2 {
		key, value := root.Content[i], root.Content[i+1]
		name := strings.ReplaceAll(key.Value, "_", "-")
		switch {
		case known.Lookup(name) == nil:
			err = errors.New("unknown key")
		case seen[name] != 0:
			err = fmt.Errorf("already set on line %d", seen[name])
		case unset[name] != nil:
			err = set(unset[name], value, filepath.Dir(path))
		}
		if err != nil {
			return fmt.Errorf("%s, line %d: %s: %w", path, key.Line, key.Value, err)
		}
		seen[name] = key.Line
	}
	return nil
}

// read returns the file's top mapping, which is empty if the file is.
func read(path string) (*yaml.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	limited := &io.LimitedReader{R: file, N: maxFileBytes + 1}
	decoder := yaml.NewDecoder(limited)
	var doc, extra yaml.Node
	if err = decoder.Decode(&doc); err == nil {
		err = decoder.Decode(&extra)
	}
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("%s: longer than %d bytes", path, maxFileBytes)
	case err == nil:
		return nil, fmt.Errorf("%s, line %d: a second YAML document", path, extra.Line)
	case !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s: %w", path, err)
	case len(doc.Content) == 0 || doc.Content[0].Tag == "!!null":
		return &yaml.Node{}, nil
	case doc.Content[0].Kind != yaml.MappingNode:
		return nil, fmt.Errorf("%s, line %d: expected lines of the form \"key: value\"", path, doc.Content[0].Line)
	}
	return doc.Content[0], nil
}

func set(f *pflag.Flag, node *yaml.Node, dir string) error {
	if _, isCommand := f.Annotations[commandAnnotation]; isCommand {
		dir = shellquote.Join(dir)
	}
	values := []*yaml.Node{node}
	if _, repeatable := f.Value.(pflag.SliceValue); repeatable && node.Kind == yaml.SequenceNode {
		values = node.Content
	}
	for _, v := range values {
		if v.Kind == yaml.AliasNode {
			v = v.Alias
		}
		if v.Kind != yaml.ScalarNode || v.Tag == "!!null" {
			return errors.New("expected one value")
		}
		value := v.Value
		if strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") {
			value = dir + string(filepath.Separator) + strings.TrimPrefix(value, "./")
		}
		if err := f.Value.Set(value); err != nil {
			return err
		}
	}
	return nil
}
