package firefox

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// These bound a file once it is uncompressed, and so what a small download can grow into. The
// largest published weights have 43 MB, a shortlist has about 5 MB, and a vocabulary 1 MB.
const (
	maxWeightsBytes    = 512 << 20
	maxShortlistBytes  = 128 << 20
	maxVocabularyBytes = 16 << 20
)

// A file is one of a model's files, as it is to be downloaded.
type file struct {
	name     string // in the model's folder, as package bergamot expects it
	path     string // in the registry
	maxBytes int64
	// sha256 is empty if the registry states none. If it states one, maxBytes is the exact size.
	sha256 string
}

// filesToFetch returns a release's files, or why its entry cannot be trusted. The small ones come
// first, so that a mirror that lacks one fails early.
func (r release) filesToFetch() ([]file, error) {
	if r.WeightsBytes == 0 || r.WeightsBytes > maxWeightsBytes {
		return nil, fmt.Errorf("the registry states a size of %d bytes, which is not from 1 to %d", r.WeightsBytes, maxWeightsBytes)
	}
	sum, err := hex.DecodeString(r.WeightsSHA256)
	if err != nil || len(sum) != sha256.Size {
		return nil, errors.New("the registry states no SHA-256 for it")
	}

	files := []file{{name: "vocab.spm", path: r.files.Vocab.Path, maxBytes: maxVocabularyBytes}}
	if r.files.SrcVocab.Path != "" || r.files.TrgVocab.Path != "" {
		files = []file{
			{name: "srcvocab.spm", path: r.files.SrcVocab.Path, maxBytes: maxVocabularyBytes},
			{name: "trgvocab.spm", path: r.files.TrgVocab.Path, maxBytes: maxVocabularyBytes},
		}
	}
	if path := r.files.LexicalShortlist.Path; path != "" {
		files = append(files, file{name: "lex.s2t.bin", path: path, maxBytes: maxShortlistBytes})
	}
	files = append(files, file{name: "model.intgemm.alphas.bin", path: r.files.Model.Path, maxBytes: r.WeightsBytes, sha256: r.WeightsSHA256})

	for _, f := range files {
		if f.path == "" {
			return nil, fmt.Errorf("the registry gives no path for its %s", f.name)
		}
		// A backslash divides a path on Windows, and "://" fails as an empty element.
		if !fs.ValidPath(f.path) || strings.Contains(f.path, `\`) {
			return nil, fmt.Errorf("the registry gives the path %.200q, which does not stay inside its folder", f.path)
		}
	}
	return files, nil
}
