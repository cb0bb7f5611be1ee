package bergamot_test

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/native/bergamot"
)

// makeFolder makes a folder of files. Each is a name, or a name, "=" and the content.
func makeFolder(t *testing.T, name string, files ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFind(t *testing.T) {
	const config = "config.intgemm8bitalpha.yml="
	for name, test := range map[string]struct {
		files []string
		want  string // the model, the vocabularies and the shortlist
	}{
		"Firefox": {
			[]string{"model.ende.intgemm.alphas.bin", "vocab.ende.spm", "lex.50.50.ende.s2t.bin"},
			"model.ende.intgemm.alphas.bin vocab.ende.spm vocab.ende.spm lex.50.50.ende.s2t.bin",
		},
		"compressed, with separate vocabularies": {
			[]string{"model.enja.intgemm.alphas.bin.gz", "srcvocab.enja.spm.gz", "trgvocab.enja.spm.gz", "lex.50.50.enja.s2t.bin.gz"},
			"model.enja.intgemm.alphas.bin.gz srcvocab.enja.spm.gz trgvocab.enja.spm.gz lex.50.50.enja.s2t.bin.gz",
		},
		"both copies, and no shortlist": {
			[]string{"model.ende.bin", "model.ende.bin.gz", "vocab.deen.spm"},
			"model.ende.bin vocab.deen.spm vocab.deen.spm .",
		},
		"translateLocally": {
			[]string{"m.bin", "a.spm", "b.spm", "s.bin", "model.old.bin", config + "{models: [./m.bin], vocabs: [b.spm, a.spm], shortlist: [s.bin, false]}"},
			"m.bin b.spm a.spm s.bin",
		},
		"translateLocally, with no shortlist": {
			[]string{"m.bin", "a.spm", config + "{models: [m.bin], vocabs: [a.spm, a.spm]}"},
			"m.bin a.spm a.spm .",
		},
	} {
		files, err := bergamot.Find(makeFolder(t, "model", test.files...))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		var got []string
		for _, path := range []string{files.Model, files.SourceVocabulary, files.TargetVocabulary, files.Shortlist} {
			got = append(got, filepath.Base(path))
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %v, want %s", name, got, test.want)
		}
	}
}

func TestFindRefuses(t *testing.T) {
	const model, config = "model.ende.intgemm.alphas.bin", "config.intgemm8bitalpha.yml="
	for cause, files := range map[string][]string{
		"needs vocab":            {model},
		"lacks model.*.bin":      {"vocab.ende.spm", "lex.50.50.ende.s2t.bin"},
		"both srcvocab":          {model, "srcvocab.ende.spm"},
		"folder of its own":      {model, "model.deen.intgemm.alphas.bin", "vocab.deen.spm"},
		"yaml":                   {config + "models: ["},
		"lists 2 models":         {config + "{models: [a, b], vocabs: [v, v]}"},
		`"../m", which is not`:   {"v", config + "{models: [../m], vocabs: [v, v]}"},
		`"lex.bin", which is no`: {"m", "v", config + "{models: [m], vocabs: [v, v], shortlist: [lex.bin]}"},
	} {
		dir := makeFolder(t, "model", files...)
		_, err := bergamot.Find(dir)
		wantError(t, err, dir, cause)
	}
}

func TestYAMLCannotAskForMuchMemory(t *testing.T) {
	repeated := func(n int) string { return "{" + strings.Repeat("k,", n) + "}" }
	for _, test := range []struct{ yaml, cause string }{
		{repeated(499), "already defined"},
		{repeated(500), "more than 1000 keys and values"},
		{"{a: &a " + repeated(200) + ", models: [*a, *a]}", "more than 1000 keys and values"},
		{"models: &a [*a]", "more than 1000 keys and values"},
	} {
		dir := makeFolder(t, "model", "config.intgemm8bitalpha.yml="+test.yaml)
		_, err := bergamot.Find(dir)
		if err == nil || len(err.Error()) > len(dir)+200 {
			t.Fatalf("got the error %.300v, want a short one", err)
		}
		wantError(t, err, dir, test.cause)
	}
}

func TestACTranslate2FolderHoldsNoModel(t *testing.T) {
	dir := makeFolder(t, "opus-mt-en-de", "model.bin", "model.old.bin", "source.spm", "target.spm", "config.json")
	if _, err := bergamot.Find(dir); !errors.Is(err, bergamot.ErrNoModel) {
		t.Errorf("got %v, want ErrNoModel", err)
	}
}

func TestLanguages(t *testing.T) {
	const unnamed = "model.intgemm.alphas.bin"
	for _, test := range []struct{ folder, model, metadata, want string }{
		{"x", "model.ende.intgemm.alphas.bin", "", "en>de"},
		{"en-de", "model.deen.intgemm.alphas.bin.gz", "", "de>en"},
		{"x", "model.ceben.intgemm.alphas.bin", "", "ceb>en"},
		{"x", "model.enzh_hant.intgemm.alphas.bin", "", "en>zh-Hant"},
		{"x", "model.zh_hanten.intgemm.alphas.bin", "", "zh-Hant>en"},
		{"x", "model.enzh.intgemm.alphas.bin", `metadata.json={"sourceLanguage": "en", "targetLanguage": "zh_hant"}`, "en>zh-Hant"},
		{"x", unnamed, `model_info.json={"shortName": "de-en-tiny", "src": "German"}`, "de>en"},
		{"x", unnamed, `model_info.json={"shortName": "hbs-eng-tiny", "srcTags": {"hr": "Croatian", "bs": "Bosnian"}, "trgTag": "en"}`, "bs,hr>en"},
		{"ende.student.tiny11", unnamed, "", "en>de"},
		{"cs-de", unnamed, "", "cs>de"},
		{"en-zh-Hant", unnamed, "", "en>zh-Hant"},
		{"en-de-base", unnamed, "", "en>de"},
		{"base", unnamed, "", "does not name its languages"},
		{"x", unnamed, "model_info.json={", "model_info.json: unexpected end"},
	} {
		dir := makeFolder(t, test.folder, cmp.Or(test.metadata, "README"))
		sources, target, err := bergamot.Files{Model: filepath.Join(dir, test.model)}.Languages()
		if err != nil {
			wantError(t, err, dir, test.want)
		} else if got := strings.Join(sources, ",") + ">" + target; got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
