package bergamot

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/language"

	"github.com/tarry/tarry/internal/native/weights"
)

// code matches a language with an optional script or region, as in hbs or zh_hant.
const code = `[a-z]{2,3}(?:[-_](?:[A-Za-z][a-z]{3}|[A-Z]{2}))?`

var (
	wholeCode = regexp.MustCompile(`^` + code + `$`)
	// pairPatterns match the start of a name. Codes that are run together can be told apart
	// only if both have two letters or one is English.
	pairPatterns = []*regexp.Regexp{
		regexp.MustCompile(`^([a-z]{2,3}(?:_[A-Za-z]{4})?)-([a-z]{2,3}(?:_[A-Za-z]{4})?)(?:$|[-.])`),
		regexp.MustCompile(`^(en)([a-z]{2,3}(?:_[A-Za-z]{4})?)(?:$|[-.])`),
		regexp.MustCompile(`^([a-z]{2,3}(?:_[A-Za-z]{4})?)(en)(?:$|[-.])`),
		regexp.MustCompile(`^([a-z]{2})([a-z]{2})(?:$|[-.])`),
	}
)

// Languages returns the codes of the languages that the model translates from and into.
//
// It takes them from the first of these that has them: Firefox's metadata.json,
// translateLocally's model_info.json, the model file's name and the folder's name. A
// vocabulary's name is no guide, because both directions share vocab.deen.spm.
func (f Files) Languages() (source, target string, err error) {
	dir, err := filepath.Abs(filepath.Dir(f.Model))
	if err != nil {
		return "", "", err
	}
	var metadata struct{ SourceLanguage, TargetLanguage string }
	if err := readOptionalJSON(filepath.Join(dir, "metadata.json"), &metadata); err != nil {
		return "", "", err
	}
	if wholeCode.MatchString(metadata.SourceLanguage) && wholeCode.MatchString(metadata.TargetLanguage) {
		return tag(metadata.SourceLanguage), tag(metadata.TargetLanguage), nil
	}

	var info struct{ ShortName string }
	if err := readOptionalJSON(filepath.Join(dir, "model_info.json"), &info); err != nil {
		return "", "", err
	}
	modelName := strings.TrimPrefix(filepath.Base(f.Model), "model.")
	for _, name := range []string{info.ShortName, modelName, filepath.Base(dir)} {
		for _, pattern := range pairPatterns {
			match := pattern.FindStringSubmatch(name)
			if match != nil && isLanguage(match[1]) && isLanguage(match[2]) {
				return tag(match[1]), tag(match[2]), nil
			}
		}
	}
	return "", "", fmt.Errorf("%s: it does not name its languages: name the folder after them, as in en-de", dir)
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

// isLanguage keeps a name such as "tiny" or "base" from being read as two codes.
func isLanguage(code string) bool {
	_, err := language.Parse(code)
	return err == nil
}

// tag spells a code as BCP 47 does: zh_hant becomes zh-Hant.
func tag(code string) string {
	parsed, err := language.Raw.Parse(code)
	if err != nil {
		return code
	}
	return parsed.String()
}
