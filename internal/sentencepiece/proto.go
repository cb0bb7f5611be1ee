package sentencepiece

import (
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// A modelProto holds what a tokenizer needs of the ModelProto message in sentencepiece_model.proto.
type modelProto struct {
	pieces                   []pieceProto
	normalizer, denormalizer normalizerProto

	// These are from the TrainerSpec.
	modelType          modelType
	whitespaceAsSuffix bool
	byteFallback       bool
	endPiece           string
}

type pieceProto struct {
	text  string
	score float32
	kind  Kind
}

type normalizerProto struct {
	charsMap                                                []byte
	addDummyPrefix, removeExtraWhitespace, escapeWhitespace bool
}

type modelType uint64

const (
	unigram modelType = 1 + iota
	bpe
	word
	char
)

func (t modelType) String() string {
	switch t {
	case unigram:
		return "unigram"
	case bpe:
		return "BPE"
	case word:
		return "word"
	case char:
		return "char"
	}
	return fmt.Sprint(uint64(t))
}

// A tag is a field's number and wire type. As in any protobuf parser, a field of an
// unexpected type is skipped like one of an unknown number.
type tag struct {
	number protowire.Number
	typ    protowire.Type
}

// A field is one field of a message. Its value is in bytes or in scalar, as its type says.
type field struct {
	tag
	bytes  []byte
	scalar uint64
}

func parseModelProto(data []byte) (*modelProto, error) {
	const usualPieceBytes = 16
	m := &modelProto{
		pieces:     make([]pieceProto, 0, len(data)/usualPieceBytes),
		modelType:  unigram,
		endPiece:   "</s>",
		normalizer: normalizerProto{addDummyPrefix: true, removeExtraWhitespace: true, escapeWhitespace: true},
	}
	hasNormalizer := false
	err := eachField(data, func(f field) error {
		switch f.tag {
		case tag{1, protowire.BytesType}:
			if len(m.pieces) == maxPieces {
				return fmt.Errorf("it has more than %d pieces", maxPieces)
			}
			m.pieces = append(m.pieces, pieceProto{kind: Normal})
			piece := &m.pieces[len(m.pieces)-1]
			return eachField(f.bytes, piece.set)
		case tag{2, protowire.BytesType}:
			return eachField(f.bytes, m.setFromTrainer)
		case tag{3, protowire.BytesType}:
			hasNormalizer = true
			return eachField(f.bytes, m.normalizer.set)
		case tag{5, protowire.BytesType}:
			return eachField(f.bytes, m.denormalizer.set)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// A file that was cut between two pieces is still a valid message, but the normalizer comes after them.
	if !hasNormalizer {
		return nil, errors.New("it ends before its normalizer")
	}
	return m, nil
}

func (p *pieceProto) set(f field) error {
	switch f.tag {
	case tag{1, protowire.BytesType}:
		p.text = string(f.bytes)
	case tag{2, protowire.Fixed32Type}:
		p.score = math.Float32frombits(uint32(f.scalar))
	case tag{3, protowire.VarintType}:
		p.kind = Kind(min(f.scalar, math.MaxUint8))
	}
	return nil
}

func (m *modelProto) setFromTrainer(f field) error {
	switch f.tag {
	case tag{3, protowire.VarintType}:
		m.modelType = modelType(f.scalar)
	case tag{24, protowire.VarintType}:
		m.whitespaceAsSuffix = f.scalar != 0
	case tag{35, protowire.VarintType}:
		m.byteFallback = f.scalar != 0
	case tag{47, protowire.BytesType}:
		m.endPiece = string(f.bytes)
	}
	return nil
}

func (n *normalizerProto) set(f field) error {
	switch f.tag {
	case tag{2, protowire.BytesType}:
		n.charsMap = f.bytes
	case tag{3, protowire.VarintType}:
		n.addDummyPrefix = f.scalar != 0
	case tag{4, protowire.VarintType}:
		n.removeExtraWhitespace = f.scalar != 0
	case tag{5, protowire.VarintType}:
		n.escapeWhitespace = f.scalar != 0
	}
	return nil
}

// eachField calls visit for each field of a message, and stops at the first error.
func eachField(message []byte, visit func(field) error) error {
	for len(message) > 0 {
		number, typ, size := protowire.ConsumeTag(message)
		if size < 0 {
			return protowire.ParseError(size)
		}
		message = message[size:]

		f := field{tag: tag{number, typ}}
		switch typ {
		case protowire.BytesType:
			f.bytes, size = protowire.ConsumeBytes(message)
		case protowire.VarintType:
			f.scalar, size = protowire.ConsumeVarint(message)
		case protowire.Fixed32Type:
			var bits uint32
			bits, size = protowire.ConsumeFixed32(message)
			f.scalar = uint64(bits)
		default:
			size = protowire.ConsumeFieldValue(number, typ, message)
		}
		if size < 0 {
			return protowire.ParseError(size)
		}
		message = message[size:]

		if err := visit(f); err != nil {
			return err
		}
	}
	return nil
}
