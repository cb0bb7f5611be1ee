package langid

import (
	_ "embed"
	"encoding/binary"
	"math"
	"strings"
	"sync"
)

// modelFile has three parts:
//
//   - a line of labels, separated by spaces
//   - for each language, its floor as a little-endian float32
//   - for each n-gram, a byte with its length, its bytes, and its [row]
//
//go:embed model.bin
var modelFile string

// weightStep is the log-likelihood that one unit of a weight stands for.
const weightStep = 0.05

// The lengths of the n-grams. Only pairs of Chinese or Japanese characters exceed maxCommonBytes.
const (
	minBytes       = 2
	maxCommonBytes = 5
	maxBytes       = 6
)

type model struct {
	labels []string
	// floors has each language's log-likelihood of an n-gram that it never showed. Weights add to it.
	floors []float64
	rows   map[key]row
}

// A key is an n-gram's bytes, with its length in the top byte.
type key uint64

// keyOf returns the key of the n lowest bytes of window.
func keyOf(window uint64, n int) key { return key(window&(1<<(8*n)-1) | uint64(n)<<56) }

// A row is the offset in modelFile of an n-gram's weights. A byte counts the languages that
// showed the n-gram, and two bytes follow for each: its index and its weight.
type row uint32

func (r row) weights() string { return modelFile[r+1:][:2*int(modelFile[r])] }

// embedded indexes the model on its first use.
var embedded = sync.OnceValue(func() *model {
	const roughNGrams = 100_000
	header, rest, _ := strings.Cut(modelFile, "\n")
	m := &model{labels: strings.Fields(header), rows: make(map[key]row, roughNGrams)}
	for range m.labels {
		floor := math.Float32frombits(binary.LittleEndian.Uint32([]byte(rest[:4])))
		m.floors = append(m.floors, float64(floor))
		rest = rest[4:]
	}
	for rest != "" {
		n := int(rest[0])
		var window uint64
		for _, b := range []byte(rest[1 : 1+n]) {
			window = window<<8 | uint64(b)
		}
		rest = rest[1+n:]
		r := row(len(modelFile) - len(rest))
		m.rows[keyOf(window, n)] = r
		rest = rest[1+len(r.weights()):]
	}
	return m
})
