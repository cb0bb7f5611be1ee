package glossary

import (
	"bytes"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/lang"
)

func TestReadBytesBoundsWhatReadAllocates(t *testing.T) {
	var tags []string
	for i := 0; len(tags) < maxColumns; i++ {
		tag, err := lang.Parse(string([]rune{'a', 'a' + rune(i/26), 'a' + rune(i%26)}))
		if err == nil && !slices.Contains(tags, tag.String()) {
			tags = append(tags, tag.String())
		}
	}
	for name, content := range map[string]string{
		"one term":     "en,de\na,b",
		"many cells":   "en,de\n" + strings.Repeat(",", 100_000),
		"many columns": strings.Join(tags, ",") + "\n" + strings.Repeat(",a\n", 10_000),
	} {
		file := []byte(content)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(name, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file)), nil })
		runtime.ReadMemStats(&after)
		if allocated := int(after.TotalAlloc - before.TotalAlloc); err != nil || allocated > ReadBytes(file) {
			t.Errorf("%s: %d bytes are allocated, and %d estimated; error %v", name, allocated, ReadBytes(file), err)
		}
	}
}
