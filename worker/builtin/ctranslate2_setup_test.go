package builtin

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestAModelWithNoValidPairIsNamedAtSetUp(t *testing.T) {
	m := newMachine(t, "python3")
	cfg := Config{Models: named("someone/opus")}
	check(t, m.setUp(cfg))
	paths, err := filepath.Glob(filepath.Join(m.cache, "*", "*", manifestFile))
	check(t, err)
	content, err := os.ReadFile(paths[0])
	check(t, err)

	check(t, os.WriteFile(paths[0], bytes.Replace(content, []byte(`"de"`), []byte(`"jap"`), 1), 0o644))
	check(t, m.setUp(cfg))
	check(t, os.WriteFile(paths[0], bytes.Replace(content, []byte(`"de"`), []byte(`"ze"`), 1), 0o644))
	wantError(t, m.setUp(cfg), "someone/opus", `"ze" is not a language tag`)
}

func TestAnIntelMacIsToldThatItHasNoPyTorch(t *testing.T) {
	m := newMachine(t, "python3")
	t.Setenv(envPlatform, "darwin-x86_64")
	wantError(t, m.setUp(Config{Models: named("someone/" + needsConverter)}), "PyTorch", "Intel Macs", "converted for CTranslate2")
	m.wantSteps("python3 venv", "python install")
}

func TestPipBehindSOCKSSuggestsUV(t *testing.T) {
	m := newMachine(t, "python3")
	t.Setenv("HTTPS_PROXY", "socks5://127.0.0.1:1080")
	m.failAt("install", "1")
	wantError(t, m.setUp(Config{}), "pip cannot use a SOCKS proxy", "install uv")
}
