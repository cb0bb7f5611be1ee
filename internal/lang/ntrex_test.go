package lang

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// firefoxLanguages names the languages that Mozilla has published models for, as NTREX's files do.
const firefoxLanguages = "arb aze-Latn bel ben bos bul cat ces dan deu ell eng est eus fas fin fra glg guj heb hin hrv hun ind isl ita " +
	"jpn kan kor lav lit mal mlt msa nld nno nob pol por ron rus slk slv spa sqi srp-Cyrl swe tam tel tur ukr vie zho-CN zho-TW"

func firefoxTags(tb testing.TB) (tags []Tag) {
	tb.Helper()
	for code := range strings.FieldsSeq(firefoxLanguages) {
		tags = append(tags, mustParse(tb, code).Broad())
	}
	return tags
}

// readNTREX returns a language's lines from the folder NTREX-128 of MicrosoftTranslator/NTREX.
func readNTREX(b *testing.B, code string) []string {
	b.Helper()
	folder := os.Getenv("NTREX128")
	if folder == "" {
		b.Skip("set NTREX128 to the folder NTREX-128 of github.com/MicrosoftTranslator/NTREX")
	}
	name := "newstest2019-ref." + code + ".txt"
	if code == "eng" {
		name = "newstest2019-src.eng.txt"
	}
	content, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		b.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(content), "\r", "")), "\n")
}

// firstThreeWords takes six characters of Chinese and Japanese, which have no spaces.
func firstThreeWords(line string, t Tag) string {
	words := strings.Fields(line)
	start := strings.Join(words[:min(3, len(words))], " ")
	if base := t.base.String(); base == "zh" || base == "ja" {
		chars := []rune(start)
		return string(chars[:min(6, len(chars))])
	}
	return start
}

// BenchmarkDetect reports how many of each language's lines are detected rightly when all of
// Firefox's languages are served, and the mean confidence. An op is a pass over the lines.
func BenchmarkDetect(b *testing.B) {
	served := firefoxTags(b)
	cuts := map[string]func(string, Tag) string{
		"whole":   func(line string, _ Tag) string { return line },
		"3-words": firstThreeWords,
	}
	for i, code := range strings.Fields(firefoxLanguages) {
		for name, cut := range cuts {
			b.Run(code+"/"+name, func(b *testing.B) {
				lines := readNTREX(b, code)
				var right, confidence float64
				for b.Loop() {
					for _, line := range lines {
						tag, p := Guess(cut(line, served[i]), served)
						confidence += p
						if tag == served[i] {
							right++
						}
					}
				}
				b.ReportMetric(100*right/float64(b.N*len(lines)), "%right")
				b.ReportMetric(100*confidence/float64(b.N*len(lines)), "%confidence")
			})
		}
	}
}

// BenchmarkContradicts reports how many of each language's lines are flagged when they are stated to
// be in that language, and in English. An op is a pass over the lines.
func BenchmarkContradicts(b *testing.B) {
	for code := range strings.FieldsSeq(firefoxLanguages) {
		for name, stated := range map[string]Tag{"as-itself": mustParse(b, code), "as-English": English} {
			b.Run(code+"/"+name, func(b *testing.B) {
				lines := readNTREX(b, code)
				var flagged float64
				for b.Loop() {
					for _, line := range lines {
						if Contradicts(line, stated) {
							flagged++
						}
					}
				}
				b.ReportMetric(100*flagged/float64(b.N*len(lines)), "%flagged")
			})
		}
	}
}
