package bergamot

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/tarry/tarry/internal/native/weights"
)

// Languages returns the codes of the languages that the model translates from, and of the
// one that it translates into.
//
// It takes them from the first of these that has them: Firefox's metadata.json,
// translateLocally's model_info.json, the model file's name and the folder's name. A
// vocabulary's name is no guide, because both directions share vocab.deen.spm.
func (f Files) Languages() (sources []string, target string, err error) {
	dir, err := filepath.Abs(filepath.Dir(f.Model))
	if err != nil {
		return nil, "", err
	}
	var firefox struct{ SourceLanguage, TargetLanguage string }
	if err := readOptionalJSON(filepath.Join(dir, "metadata.json"), &firefox); err != nil {
		return nil, "", err
	}
	var info struct {
		SrcTags           map[string]any
		TrgTag, ShortName string
	}
	if err := readOptionalJSON(filepath.Join(dir, "model_info.json"), &info); err != nil {
		return nil, "", err
	}

	// Each candidate is the sources and then the target.
	for _, codes := range [][]string{
		{firefox.SourceLanguage, firefox.TargetLanguage},
		append(slices.Sorted(maps.Keys(info.SrcTags)), info.TrgTag),
		pairInName(info.ShortName),
		pairInName(strings.TrimPrefix(filepath.Base(f.Model), "model.")),
		pairInName(filepath.Base(dir)),
	} {
		tags := toTags(codes)
		if last := len(tags) - 1; last > 0 {
			return tags[:last], tags[last], nil
		}
	}
	return nil, "", fmt.Errorf("%s: it does not name its languages: name the folder after them, as in en-de", dir)
}

// pairInName returns the two codes that a name starts with, or nil. If they are run together,
// one must be English, or else "base" would be Bashkir and Northern Sami.
func pairInName(name string) []string {
	const code = `([a-z]{2,3}(?:_[A-Za-z]{2}|[-_][A-Z][a-z]{3}|_[a-z]{4})?)`
	for _, pair := range []string{code + `-` + code, `(en)` + code, code + `(en)`} {
		match := regexp.MustCompile(`^` + pair + `(?:$|[-.])`).FindStringSubmatch(name)
		if match != nil {
			return match[1:]
		}
	}
	return nil
}

// toTags spells codes as BCP 47 does, so that zh_hant becomes zh-Hant. It returns nil unless
// all of them are languages.
func toTags(codes []string) []string {
	var tags []string
	for _, code := range codes {
		tag, err := language.Raw.Parse(code)
		if err != nil {
			return nil
		}
		tags = append(tags, tag.String())
	}
	return tags
}

func readOptionalJSON(path string, fields any) error {
	data, err := weights.ReadFile(path, maxMetadataBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, fields); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
