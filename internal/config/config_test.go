package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

type settings struct {
	count, size int
	wait        time.Duration
	models      []string
}

func load(t *testing.T, file string, args ...string) (s settings, dir string, err error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Var(Count(&s.count, 1), "max-count", "")
	flags.Var(Size(&s.size, 1), "size", "")
	flags.Var(Duration(&s.wait), "wait", "")
	flags.StringArrayVar(&s.models, "model", nil, "")
	known := pflag.NewFlagSet("", pflag.ContinueOnError)
	known.AddFlagSet(flags)
	known.String("listen", "", "")

	dir = t.TempDir()
	path := filepath.Join(dir, "tarry.yaml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	flags.String(FileFlag, path, "")
	err = flags.Parse(args)
	if err == nil {
		_, err = Fill(flags, known)
	}
	return s, dir, err
}

func TestFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	t.Setenv("TARRY_MAX_COUNT", "2")
	t.Setenv("TARRY_SIZE", "2KiB")
	s, dir, err := load(t, "\ufeffmax_count: 3\r\nsize: 3 MiB\r\nwait: 3s\r\nlisten: elsewhere\r\nmodel: [a/b, ./c]\r\n", "--max-count=1")
	if err != nil || s.count != 1 || s.size != 2048 || s.wait != 3*time.Second || !slices.Equal(s.models, []string{"a/b", filepath.Join(dir, "c")}) {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestAnEmptyFileIsFine(t *testing.T) {
	for _, file := range []string{"", "# nothing yet\n", "---\n"} {
		if _, _, err := load(t, file); err != nil {
			t.Errorf("%q: %v", file, err)
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"size: 1\n\nsizes: 2":            "line 3: sizes: unknown key",
		"max-count: 1\nmax_count: 2":     "line 2: max_count: already set on line 1",
		"max_count: 0":                   "a whole number from 1",
		"size: lots":                     "a size such as",
		"wait: 30":                       "a duration above zero",
		"size: [1, 2]":                   "line 1: size: expected one value",
		"size:":                          "line 1: size: expected one value",
		"- size":                         "line 1: expected lines",
		"size: 1\n---\nwait: 1s":         "line 2: a second YAML document",
		"size: 1\n\twait: 1s":            "line 2",
		"#" + strings.Repeat("x", 1<<20): "longer than",
	} {
		if _, _, err := load(t, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: %v, want %q", file, err, want)
		}
	}
	t.Setenv("TARRY_WAIT", "soon")
	if _, _, err := load(t, ""); err == nil || !strings.Contains(err.Error(), "TARRY_WAIT") {
		t.Error(err)
	}
}
