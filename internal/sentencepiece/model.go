// Package sentencepiece is a tokenizer for SentencePiece's unigram models.
//
// It gives the same ids and byte offsets as the reference implementation, in time that is
// linear in the text's length. It applies the model's own normalization rules and whitespace
// flags, keeps user-defined pieces whole, and falls back on bytes if the model has them.
package sentencepiece

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxFileBytes is the most that a caller should read for [Parse], whose memory is some tens of
// times the file's size. A vocabulary of 250,000 pieces takes under 5 MB.
const MaxFileBytes = 16 << 20

// ErrUnsupported means that a model is well formed, but needs what this package does not implement.
var ErrUnsupported = errors.New("unsupported SentencePiece model")

// A Kind is the type of a piece. The values are those of the file format.
type Kind uint8

// The kinds of pieces.
const (
	Normal      Kind = 1 + iota
	Unknown          // stands for characters that no piece spells
	Control          // a marker such as </s>, which no text is encoded to
	UserDefined      // is never normalized or split
	Unused           // is decoded, but no text is encoded to it
	Byte             // one byte of a character that no piece spells
)

const (
	// spaceSymbol is how a piece spells a space.
	spaceSymbol = "▁"
	// maxPieceBytes bounds the work at each position of a text. The trainer's limit is 512 characters.
	maxPieceBytes = 512 * utf8.UTFMax
	// maxPieces bounds memory, since an empty piece takes only two bytes of a file.
	maxPieces = 1 << 20
	// unknownPenalty is how much lower an unknown character scores than the rarest piece.
	unknownPenalty = 10
	// userDefinedBonus is a user-defined piece's score for each byte after its first.
	// Other scores are negative, so such a piece wins over any way to split it.
	userDefinedBonus = 0.1
	// noID is the id of no piece.
	noID = -1
)

// A Model is a vocabulary with its normalizer. It is safe for concurrent use.
type Model struct {
	normalizer normalizer
	// trie finds the normal and user-defined pieces.
	trie trie

	// These are indexed by id. A text has plain spaces, and a byte piece's is its one byte.
	texts  []string
	kinds  []Kind
	scores []float32

	unknown, end int32
	// byteIDs has the id of each byte's piece, or is nil if the model has no byte fallback.
	byteIDs []int32
}

// A Span is a range of bytes in a text.
type Span struct{ Start, End int }

// Parse reads the contents of a .model or .spm file. It keeps no reference to data.
func Parse(data []byte) (*Model, error) {
	file, err := parseModelProto(data)
	if err != nil {
		return nil, fmt.Errorf("not a whole SentencePiece model: %w", err)
	}
	if file.modelType != unigram {
		return nil, fmt.Errorf("%w: its type is %v, not unigram", ErrUnsupported, file.modelType)
	}
	if len(file.denormalizer.charsMap) > 0 {
		return nil, fmt.Errorf("%w: it has denormalization rules", ErrUnsupported)
	}
	m, err := newModel(file)
	if err != nil {
		return nil, fmt.Errorf("invalid SentencePiece model: %w", err)
	}
	return m, nil
}

func newModel(file *modelProto) (*Model, error) {
	m := &Model{
		texts:   make([]string, len(file.pieces)),
		kinds:   make([]Kind, len(file.pieces)),
		scores:  make([]float32, len(file.pieces)),
		unknown: noID,
		end:     noID,
	}
	encodable := make([]entry, 0, len(file.pieces))
	var userDefined []entry
	lowestScore := float32(0)
	for i, p := range file.pieces {
		id := int32(i)
		if err := p.check(); err != nil {
			return nil, fmt.Errorf("piece %d %w", id, err)
		}
		m.texts[id] = strings.ReplaceAll(p.text, spaceSymbol, " ")
		m.kinds[id] = p.kind
		m.scores[id] = p.score
		switch p.kind {
		case Normal:
			encodable = append(encodable, entry{p.text, id})
			lowestScore = min(lowestScore, p.score)
		case UserDefined:
			encodable = append(encodable, entry{p.text, id})
			userDefined = append(userDefined, entry{p.text, id})
			m.scores[id] = float32(userDefinedBonus * float64(len(p.text)-1))
		case Unknown:
			if m.unknown != noID {
				return nil, fmt.Errorf("pieces %d and %d are both the unknown piece", m.unknown, id)
			}
			m.unknown = id
		case Control:
			if p.text == file.endPiece {
				m.end = id
			}
		}
	}
	if m.unknown == noID {
		return nil, errors.New("it has no unknown piece")
	}
	m.scores[m.unknown] = lowestScore - unknownPenalty

	if err := m.indexBytes(file.byteFallback); err != nil {
		return nil, err
	}
	var err error
	m.trie, err = newTrie(encodable)
	if err != nil {
		return nil, err
	}
	m.normalizer, err = newNormalizer(file, userDefined)
	if err != nil {
		return nil, err
	}
	return m, nil
}

// check returns what is wrong with the piece, as the predicate of a sentence.
func (p pieceProto) check() error {
	switch {
	case p.text == "":
		return errors.New("is empty")
	case len(p.text) > maxPieceBytes:
		return fmt.Errorf("is longer than %d bytes", maxPieceBytes)
	case !utf8.ValidString(p.text):
		return errors.New("is not UTF-8")
	case p.kind < Normal || p.kind > Byte:
		return errors.New("has an unknown type")
	case math.IsNaN(float64(p.score)) || math.IsInf(float64(p.score), 0):
		return errors.New("has a score that is not finite")
	}
	return nil
}

// indexBytes fills in byteIDs, and replaces the name of each byte piece, such as <0x41>, with its byte.
func (m *Model) indexBytes(byteFallback bool) error {
	var ids [256]int32
	var seen [256]bool
	count := 0
	for id, kind := range m.kinds {
		if kind != Byte {
			continue
		}
		if !byteFallback {
			return fmt.Errorf("piece %d is a byte, but byte fallback is off", id)
		}
		digits := strings.TrimSuffix(strings.TrimPrefix(m.texts[id], "<0x"), ">")
		b, err := strconv.ParseUint(digits, 16, 8)
		if err != nil || seen[b] {
			return fmt.Errorf("piece %d does not name a byte of its own", id)
		}
		m.texts[id] = string([]byte{byte(b)})
		ids[b] = int32(id)
		seen[b] = true
		count++
	}
	if !byteFallback {
		return nil
	}
	if count != len(ids) {
		return fmt.Errorf("byte fallback is on, but only %d of the 256 bytes have a piece", count)
	}
	m.byteIDs = ids[:]
	return nil
}

// Len returns the number of pieces. Their ids start at 0.
func (m *Model) Len() int { return len(m.kinds) }

// Unknown returns the id of the unknown piece.
func (m *Model) Unknown() int32 { return m.unknown }

// End returns the id of the piece that ends a sentence, or -1 if there is none.
func (m *Model) End() int32 { return m.end }

// Kind returns the kind of a piece. It is Unknown for an id outside the vocabulary.
func (m *Model) Kind(id int32) Kind {
	if id < 0 || int(id) >= len(m.kinds) {
		return Unknown
	}
	return m.kinds[id]
}
