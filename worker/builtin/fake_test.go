package builtin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/tarry/tarry/worker"
)

// The variables that steer the fakes. A step is "probe", "venv", "install" or "prepare".
const (
	envLog    = "FAKE_LOG"    // The file that gets a line for each step but "probe".
	envStep   = "FAKE_STEP"   // The step that the next two apply to.
	envGate   = "FAKE_GATE"   // An address that the step waits on, once it has written its files.
	envStatus = "FAKE_STATUS" // The status that the step fails with.
	envNoPip  = "FAKE_NO_PIP" // If set, Python has no ensurepip.
	envFree   = "FAKE_FREE"   // The free bytes: one number, or two for before and after "venv".
)

// envPlatform is the variable with the platform that a fake Python reports.
const envPlatform = "FAKE_PLATFORM"

// needsConverter ends the name of a model that only the converter's environment can prepare.
const needsConverter = "heavy"

// TestMain lets links to the test binary stand in for other programs.
func TestMain(m *testing.M) {
	switch name := filepath.Base(os.Args[0]); {
	case name == "uv" || strings.HasPrefix(name, "python"):
		exit(fakeTool(name, os.Args[1:]))
	case name == "tarry":
		_, err := New(context.Background(), Config{CacheDir: os.Args[1], Backend: BackendCTranslate2})
		exit(err)
	}
	// The download of a model leaves idle connections.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"), goleak.IgnoreAnyFunction("net/http.(*http2ClientConn).readLoop"))
}

func exit(err error) {
	if err == nil {
		os.Exit(0)
	}
	fmt.Fprintln(os.Stderr, err)
	status, _ := strconv.Atoi(os.Getenv(envStatus))
	os.Exit(cmp.Or(status, 1))
}

func fakeTool(name string, args []string) error {
	step, err := doStep(name, args)
	if err != nil {
		return err
	}
	if step != "probe" {
		if err := appendLine(os.Getenv(envLog), name+" "+step); err != nil {
			return err
		}
	}
	switch {
	case step != os.Getenv(envStep):
		return nil
	case os.Getenv(envStatus) != "":
		return errors.New("some noise\nthe last words")
	}
	gate, err := net.Dial("tcp", os.Getenv(envGate))
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, gate)
	return err
}

func doStep(name string, args []string) (step string, err error) {
	after := func(flag string) string { return args[slices.Index(args, flag)+1] }
	switch {
	case slices.Contains(args, "-c"):
		return "probe", fakeProbe(name)
	case slices.Contains(args, "venv"):
		base, link := os.Args[0], environment(args[len(args)-1]).python()
		if name == "uv" {
			base = after("--python")
		}
		return "venv", errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(base, link))
	case slices.Contains(args, "install"):
		_, err := os.Stat(after("--requirement"))
		return "install", err
	case slices.Contains(args, "prepare"):
		if strings.HasSuffix(after("--name"), needsConverter) && !strings.Contains(os.Args[0], converterPackages.prefix()) {
			os.Exit(exitConverterNeeded)
		}
		tokenizer := "spiece.model"
		if strings.Contains(after("--name"), "opus") {
			tokenizer = "source.spm"
		}
		content, err := json.Marshal(manifest{
			Format:    manifestFormat,
			Name:      after("--name"),
			Revision:  after("--revision"),
			Tokenizer: tokenizer,
			Pairs:     []worker.Pair{{Source: "en", Target: "de"}},
		})
		return "prepare", errors.Join(err, os.WriteFile(filepath.Join(after("--output"), manifestFile), content, 0o644))
	}
	return "", fmt.Errorf("unexpected arguments %q", args)
}

// fakeProbe is Python 3.12, unless the file NAME.minor beside it says otherwise.
func fakeProbe(name string) error {
	p := interpreter{Path: os.Args[0], Version: [2]int{3, 12}, Platform: os.Getenv(envPlatform), CanAddPip: os.Getenv(envNoPip) == ""}
	if minor, err := os.ReadFile(filepath.Join(filepath.Dir(p.Path), name+".minor")); err == nil {
		p.Version[1], _ = strconv.Atoi(string(minor))
	}
	free := strings.Fields(cmp.Or(os.Getenv(envFree), "9000000000"))
	if exists(os.Getenv(envLog)) {
		free = free[len(free)-1:]
	}
	p.FreeBytes, _ = strconv.ParseUint(free[0], 10, 64)
	return json.NewEncoder(os.Stdout).Encode(p)
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}
