package config

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"
)

// maxFileBytes is far above any real configuration.
const maxFileBytes = 1 << 20

// A Node is a value in a YAML file. Its methods' errors name the file and the line.
type Node struct {
	path string
	yaml *yaml.Node
}

// Open returns the file's top mapping, which is empty if the file is.
func Open(path string) (Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return Node{}, err
	}
	defer file.Close()

	limited := &io.LimitedReader{R: file, N: maxFileBytes + 1}
	decoder := yaml.NewDecoder(limited)
	var doc, extra yaml.Node
	err = decoder.Decode(&doc)
	if err == nil {
		err = decoder.Decode(&extra)
	}
	switch {
	case limited.N == 0:
		return Node{}, fmt.Errorf("%s: longer than %d bytes", path, maxFileBytes)
	case err == nil:
		return Node{}, Node{path, &extra}.Errorf("a second YAML document")
	case strings.Contains(err.Error(), "unknown anchor"):
		// The library's error quotes the value, which may be a secret. It has no type to test for.
		return Node{}, fmt.Errorf("%s: a value starts with * and names no anchor; if it is text, put it in quotes", path)
	case !errors.Is(err, io.EOF):
		return Node{}, fmt.Errorf("%s: %w", path, err)
	case len(doc.Content) == 0 || doc.Content[0].Tag == "!!null":
		return Node{path, &yaml.Node{Kind: yaml.MappingNode}}, nil
	}
	return Node{path, doc.Content[0]}, nil
}

func (n Node) child(y *yaml.Node) Node {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	return Node{n.path, y}
}

// Dir returns the folder of the node's file.
func (n Node) Dir() string { return filepath.Dir(n.path) }

// A locatedError already names its file and line.
type locatedError struct{ error }

// Errorf returns an error at the node's line.
func (n Node) Errorf(format string, args ...any) error {
	return locatedError{fmt.Errorf("%s, line %d: %w", n.path, n.yaml.Line, fmt.Errorf(format, args...))}
}

// ErrUnknownKey is what a visitor of [Node.Fields] returns for a key that it does not know.
var ErrUnknownKey = errors.New("unknown key")

// Fields visits each key of a mapping, with its underscores turned into dashes.
func (n Node) Fields(visit func(name string, value Node) error) error {
	if n.yaml.Kind != yaml.MappingNode {
		return n.Errorf(`expected lines of the form "key: value"`)
	}
	seen := make(map[string]int)
	for i := 0; i < len(n.yaml.Content); i += 2 {
		key := n.yaml.Content[i]
		name := strings.ReplaceAll(key.Value, "_", "-")
		if line, ok := seen[name]; ok {
			return n.child(key).Errorf("%s: already set on line %d", key.Value, line)
		}
		seen[name] = key.Line
		err := visit(name, n.child(n.yaml.Content[i+1]))
		if errors.As(err, new(locatedError)) {
			return err
		}
		if err != nil {
			return n.child(key).Errorf("%s: %w", key.Value, err)
		}
	}
	return nil
}

// IsList reports whether the value is written as a list.
func (n Node) IsList() bool { return n.yaml.Kind == yaml.SequenceNode }

// Items returns a list's values. A single value counts as a list of one, and null as an empty list.
func (n Node) Items() []Node {
	switch {
	case n.yaml.Tag == "!!null":
		return nil
	case !n.IsList():
		return []Node{n}
	}
	items := make([]Node, len(n.yaml.Content))
	for i, y := range n.yaml.Content {
		items[i] = n.child(y)
	}
	return items
}

// Each visits the values that [Node.Items] returns. It fails if there are more than limit.
func (n Node) Each(limit int, visit func(Node) error) error {
	items := n.Items()
	if len(items) > limit {
		return fmt.Errorf("there are %d, and the limit is %d", len(items), limit)
	}
	for _, item := range items {
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

// Text returns a single value as it is written.
func (n Node) Text() (string, error) {
	if n.yaml.Kind != yaml.ScalarNode || n.yaml.Tag == "!!null" {
		return "", errors.New("expected one value")
	}
	return n.yaml.Value, nil
}

// Path is Text for a value that may be a path. One that starts with ./ or ../ starts from the
// file's folder.
func (n Node) Path() (string, error) { return n.pathFrom(n.Dir()) }

func (n Node) pathFrom(dir string) (string, error) {
	text, err := n.Text()
	if strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../") {
		text = dir + string(filepath.Separator) + strings.TrimPrefix(text, "./")
	}
	return text, err
}

// Set gives a single value to v.
func (n Node) Set(v pflag.Value) error {
	text, err := n.Text()
	if err != nil {
		return err
	}
	return v.Set(text)
}

// setFlag gives the node's value, or its values if the flag is repeatable, to the flag.
func (n Node) setFlag(f *pflag.Flag) error {
	if add, ok := f.Value.(list); ok {
		return n.Each(math.MaxInt, add)
	}
	dir := n.Dir()
	if _, isCommand := f.Annotations[commandAnnotation]; isCommand {
		dir = shellquote.Join(dir)
	}
	values := []Node{n}
	if _, repeatable := f.Value.(pflag.SliceValue); repeatable && n.IsList() {
		values = n.Items()
	}
	for _, v := range values {
		text, err := v.pathFrom(dir)
		if err != nil {
			return err
		}
		if err := f.Value.Set(text); err != nil {
			return err
		}
	}
	return nil
}
