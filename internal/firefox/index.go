package firefox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxModels bounds what a registry can make an engine offer. Mozilla's has about a tenth as many.
const maxModels = 1000

// An index is what a registry's models.json says of its released models.
type index struct {
	baseURL  string
	releases map[string]release // by the model's name
}

// A release is the entry that is chosen for a direction.
type release struct {
	Model
	files entryFiles
	rank  int
}

// An entry is one model as the registry writes it. A direction has one for each architecture.
type entry struct {
	Architecture, ReleaseStatus    string
	SourceLanguage, TargetLanguage string
	Files                          entryFiles
}

// entryFiles has Vocab, or else SrcVocab and TrgVocab. Each is a gzip file.
type entryFiles struct {
	Model struct {
		Path             string
		UncompressedSize int64
		UncompressedHash string
	}
	LexicalShortlist, Vocab, SrcVocab, TrgVocab struct{ Path string }
}

// releaseRanks has the statuses of released models, with a higher rank for the better choice.
// Where Firefox has one model for computers and another for phones, the first is the more accurate.
var releaseRanks = map[string]int{"Release Desktop": 3, "Release": 2, "Release Android": 1}

// architecturePattern keeps what is no name, such as a terminal's escape codes, out of listings.
var architecturePattern = regexp.MustCompile(`^[\w.-]{1,32}$`)

// parseIndex reads a models.json. It skips an entry that it cannot understand, so that one
// novelty does not cost all the other models.
func parseIndex(data []byte) (index, error) {
	var file struct {
		BaseURL string
		Models  map[string][]json.RawMessage
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return index{}, fmt.Errorf("it is not a list of models in Mozilla's format: %w", err)
	}
	releases := make(map[string]release)
	for _, direction := range slices.Sorted(maps.Keys(file.Models)) {
		for _, raw := range file.Models[direction] {
			r, ok := parseRelease(raw)
			if ok && r.isBetterThan(releases[r.Name]) {
				releases[r.Name] = r
			}
		}
	}
	switch {
	case len(releases) == 0:
		return index{}, errors.New("it lists no released model")
	case len(releases) > maxModels:
		return index{}, fmt.Errorf("it lists %d released models, and the limit is %d", len(releases), maxModels)
	}
	return index{baseURL: file.BaseURL, releases: releases}, nil
}

// parseRelease reports false for an entry that is not released, or not understood.
func parseRelease(raw json.RawMessage) (release, bool) {
	var e entry
	if json.Unmarshal(raw, &e) != nil || releaseRanks[e.ReleaseStatus] == 0 {
		return release{}, false
	}
	m, err := newModel(e.SourceLanguage, e.TargetLanguage)
	if err != nil {
		return release{}, false
	}
	if architecturePattern.MatchString(e.Architecture) {
		m.Architecture = e.Architecture
	}
	m.WeightsBytes = max(e.Files.Model.UncompressedSize, 0)
	m.WeightsSHA256 = strings.ToLower(e.Files.Model.UncompressedHash)
	return release{Model: m, files: e.Files, rank: releaseRanks[e.ReleaseStatus]}, true
}

// isBetterThan goes by the status, and then takes the larger architecture, which is the more accurate.
func (r release) isBetterThan(other release) bool {
	return cmp.Or(cmp.Compare(r.rank, other.rank), cmp.Compare(r.WeightsBytes, other.WeightsBytes)) > 0
}

// models returns the models in the order of preference.
func (x index) models() []Model {
	var models []Model
	for _, r := range x.releases {
		models = append(models, r.Model)
	}
	sortModels(models)
	return models
}
