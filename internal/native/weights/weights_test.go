package weights

import (
	"bytes"
	"compress/gzip"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestQuantize(t *testing.T) {
	for _, test := range []struct {
		row    []float32
		values []int8
		scale  float32
	}{
		{[]float32{-254, 3.2, 0.9}, []int8{-127, 2, 0}, 2},
		{[]float32{0, 0, 0}, []int8{0, 0, 0}, 0},
		{[]float32{math.MaxFloat32, -math.MaxFloat32, 1}, []int8{127, -127, 0}, math.MaxFloat32 / 127},
		{[]float32{math.SmallestNonzeroFloat32, 0, 0}, []int8{127, 0, 0}, 0},
	} {
		values := []int8{9, 9, 9}
		if scale := Quantize(values, test.row); scale != test.scale || !slices.Equal(values, test.values) {
			t.Errorf("%v: got %v × %g, want %v × %g", test.row, values, scale, test.values, test.scale)
		}
	}
}

func TestReadFile(t *testing.T) {
	compress := func(data []byte) []byte {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, _ = w.Write(data)
		_ = w.Close()
		return out.Bytes()
	}
	text := []byte("twelve bytes")
	for _, test := range []struct {
		name    string
		content []byte
		limit   int64
		cause   string // empty if the file is to be read
	}{
		{"plain", text, 12, ""},
		{"long", text, 11, "the limit is 11"},
		{"whole.gz", compress(text), 100, ""},
		{"foreign.gz", text, 100, "not a gzip file"},
		{"cut.gz", compress(text)[:20], 100, "cut short"},
		{"long.gz", compress(make([]byte, 101)), 100, "more than 100 bytes"},
		{"bomb.gz", compress(make([]byte, 2*expansionSlack)), 1 << 30, "expands to more than"},
	} {
		path := filepath.Join(t.TempDir(), test.name)
		if err := os.WriteFile(path, test.content, 0o666); err != nil {
			t.Fatal(err)
		}
		got, err := ReadFile(path, test.limit)
		if test.cause == "" && (err != nil || !bytes.Equal(got, text)) {
			t.Errorf("%s: got %q, %v", test.name, got, err)
		}
		if test.cause != "" && (err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), test.cause)) {
			t.Errorf("%s: got the error %v, want its path and %q", test.name, err, test.cause)
		}
	}
}

func TestOnlyRegularFilesAreOpened(t *testing.T) {
	if _, _, err := Open(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got the error %v", err)
	}
}
