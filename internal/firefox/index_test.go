package firefox

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// listOf returns a models.json. Each entry is "source target status architecture size".
func listOf(entries ...string) []byte {
	var objects []string
	for _, e := range entries {
		f := strings.Fields(e)
		objects = append(objects, fmt.Sprintf(`{"sourceLanguage":%q,"targetLanguage":%q,"releaseStatus":%s,"architecture":%q,
			"files":{"model":{"path":"m.gz","uncompressedSize":%s,"uncompressedHash":"%064d"},"vocab":{"path":"v.gz"}}}`,
			f[0], f[1], strings.ReplaceAll(f[2], "_", " "), f[3], f[4], 0))
	}
	return []byte(`{"generated":"now","models":{"any":[` + strings.Join(objects, ",") + `]}}`)
}

func modelsOf(t *testing.T, entries ...string) []Model {
	t.Helper()
	x, err := parseIndex(listOf(entries...))
	check(t, err)
	return x.models()
}

func names(models []Model) string {
	var all []string
	for _, m := range models {
		all = append(all, m.Name)
	}
	return strings.Join(all, " ")
}

func TestTheDesktopReleaseIsChosenAndThenTheLargest(t *testing.T) {
	var got []string
	for _, m := range modelsOf(t,
		`de en "Release_Android" base-memory 31`, `de en "Release_Desktop" base 43`, `de en "Release" tiny 17`,
		`en de "Release" tiny 17`, `en de "Release" base-memory 31`, `en de "Nightly" base 43`,
		`en fi "Release_Android" base-memory 31`, `en fi null base 43`,
		`en is "Nightly" tiny 17`, `en mt null tiny 17`, `en nn "Released_later" tiny 17`,
	) {
		got = append(got, m.Name+" "+m.Architecture)
	}
	if want := []string{"de-en base", "en-de base-memory", "en-fi base-memory"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheRegistrysCodesBecomeTags(t *testing.T) {
	for code, want := range map[string]string{
		"zh": "zh", "zh_hant": "zh-Hant", "zh-Hant": "zh-Hant", "nb": "nb", "no": "no", "sr_cyrl": "sr-Cyrl",
		"pt_br": "pt-BR", "ca_valencia": "ca-valencia", "hbs": "bs hr sr sr-Latn",
	} {
		m, err := newModel(code, "en")
		if got := strings.Join(m.Sources, " "); err != nil || got != want {
			t.Errorf("%s gives %q, %v; want %q", code, got, err, want)
		}
	}
}

func TestAnEntryThatIsNotUnderstoodCostsOnlyItself(t *testing.T) {
	got := names(modelsOf(t, `../x en "Release" tiny 1`, `en und "Release" tiny 1`, `en de 7 tiny 1`, `en fr "Release" tiny "big"`, `en pt "Release" tiny 1`))
	if got != "en-pt" {
		t.Errorf("got %q, want en-pt", got)
	}
}

func TestAPairFindsItsModels(t *testing.T) {
	var entries []string
	for pair := range strings.FieldsSeq("en>pt pt>en en>zh en>zh_hant zh_hant>en en>nb en>no hbs>en hr>en de>en") {
		entries = append(entries, strings.Replace(pair, ">", " ", 1)+` "Release" tiny 1`)
	}
	models := modelsOf(t, entries...)
	for text, want := range map[string]string{
		"en-pt": "en-pt", "EN_gb-pt_BR": "en-pt", "eng-por": "en-pt", "de-pt": "de-en en-pt",
		"en-zh-Hans": "en-zh", "en-zh-Hant": "en-zh_hant", "en-zh_TW": "en-zh_hant", "zh-Hant-en": "zh_hant-en",
		"en-nb": "en-nb", "en-no": "en-no", "hr-en": "hr-en", "hrv-en": "hr-en", "bs-en": "hbs-en", "sr-en": "hbs-en", "hbs-en": "hbs-en",
		"en-de": "", "zh-en": "", "pt-pt": "", "en-en": "",
	} {
		pair, err := ParsePair(text)
		if got := names(pair.Route(models)); err != nil || got != want {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"", "en", "enpt", "en-", "en-Portuguese", "../en-pt"} {
		_, err := ParsePair(text)
		wantError(t, err, "such as en-pt")
	}
}

func FuzzParseIndex(f *testing.F) {
	f.Add(listOf(`en zh_hant "Release" base 43`, `hbs en "Release_Desktop" tiny 17`, `../a b null tiny -1`))
	f.Fuzz(func(t *testing.T, data []byte) {
		x, _ := parseIndex(data)
		for name, r := range x.releases {
			if !filepath.IsLocal(name) || filepath.Base(name) != name || name[0] == '.' {
				t.Errorf("the name %q is no plain folder's", name)
			}
			files, _ := r.filesToFetch()
			for _, file := range files {
				if !fs.ValidPath(file.path) || file.maxBytes < 1 || file.maxBytes > maxWeightsBytes {
					t.Errorf("%+v was accepted", file)
				}
			}
		}
	})
}

func FuzzParsePair(f *testing.F) {
	f.Add("zh-Hant-pt_BR")
	english, _ := newModel("en", "pt")
	f.Fuzz(func(t *testing.T, text string) {
		pair, err := ParsePair(text)
		if route := pair.Route([]Model{english}); route != nil && (err != nil || pair.Target.Broad().String() != "pt") {
			t.Errorf("%q, %v gives %v", text, err, route)
		}
	})
}
