package glossary

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func read(content string) (*File, error) {
	return Read("g.csv", func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil })
}

func mustRead(t *testing.T, content string) *File {
	t.Helper()
	f, err := read(content)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

const sample = "en,de,fr\nqueue,Warteschlange,file d'attente\nTarry,,\n"

func TestAFileIsTheSameHoweverItWasSaved(t *testing.T) {
	tabs := strings.ReplaceAll(sample, ",", "\t")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabs)
	want := mustRead(t, sample).Digest()
	for name, content := range map[string]string{
		"semicolons":       strings.ReplaceAll(sample, ",", ";"),
		"tabs":             tabs,
		"UTF-16":           utf16,
		"a BOM and CRLF":   "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(strings.TrimSpace(sample), "\n", "\r"),
		"quotes, spaces":   "\"EN\", de ,fr\n\"queue\", \"Warteschlange\",file d'attente \nTarry\n",
		"empty rows":       ",,,\nen,de,fr,\n\n,,,\nqueue,Warteschlange,file d'attente,\nTarry,,,\n,,,\n",
		"a column of help": "en,Remarks,de,fr\nqueue,\"a noun;\nnot a verb\",Warteschlange,file d'attente\nTarry,our name,,\n",
		"a repeated row":   sample + "Tarry,,\n",
	} {
		if f, err := read(content); err != nil || f.Digest() != want {
			t.Errorf("%s: got %+v, %v", name, f, err)
		}
	}
	if mustRead(t, sample+"job,Auftrag,\n").Digest() == want {
		t.Error("another term left the digest as it was")
	}
}

func TestABadFileIsRefusedWithItsLineAndCause(t *testing.T) {
	var full strings.Builder
	for i := range maxRows {
		fmt.Fprintln(&full, i)
	}
	mustRead(t, "en,de\n"+full.String())
	mustRead(t, "en,de\n"+strings.Repeat("a", maxTermBytes)+"\n"+strings.Repeat("字", maxTermWords))
	for content, want := range map[string]string{
		"":                        "g.csv is empty",
		"English,German\n":        "line 1: the first row needs at least two language tags",
		"en,de,deu\n":             "line 1: there are two columns for de",
		"en,de\nhello, you,du\n":  "line 2: the row has 3 cells",
		"en,de\n\n\"a,b\nc,d\n":   `line 3: extraneous or missing "`,
		"en\tde\n\"a\tb\nc\td\n":  "line 2: column en: a term may hold no line break",
		"en,de\na,b\nc,d\na,e\n":  "line 4: line 2 has another translation",
		"en,de\na,-\n":            "line 2: column de: a term needs a letter",
		"en,de\nsize,Gr\xf6\xdfe": `line 2: not UTF-8 text; save it as "CSV UTF-8"`,
		"en,de\n" + strings.Repeat("a", maxTermBytes+1): "line 2: column en: a term has 257 bytes",
		"en,de\n" + strings.Repeat("字", maxTermWords+1): "line 2: column en: a term may have at most 32 words",
		strings.Repeat("x,", maxColumns) + "x":          "line 1: there are 129 columns",
		"en,de\n" + full.String() + "more":              "line 100002: a glossary may have at most 100000",
	} {
		if _, err := read(content); err == nil || !strings.HasPrefix(err.Error(), "g.csv") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", content, err, want)
		}
	}
}

func TestForChoosesAPairsColumns(t *testing.T) {
	f := mustRead(t, "en,de,pt-BR,pt-PT\nscreen,Schirm,tela,ecrã\ndisplay,Schirm,,\nTarry,,,\n")
	for _, c := range []struct{ source, target, sentence, want string }{
		{"en-US", "de_AT", "Tarry has a screen.", "«Tarry» has a «Schirm»."},
		{"en", "pt-PT", "A screen, a display.", "A «ecrã», a «display»."},
		{"en", "pt", "A screen.", "A «tela»."},
		{"de", "en", "Tarry hat einen Schirm.", "«Tarry» hat einen «screen»."},
	} {
		g, err := f.For(c.source, c.target)
		if got := marked(c.sentence, g); err != nil || got != c.want {
			t.Errorf("%s to %s: got %q, %v; want %q", c.source, c.target, got, err, c.want)
		}
	}

	g, _ := f.For("auto", "de")
	if got := fmt.Sprint(g.Lookup("screen tela")); got != "[{screen Schirm en} {tela Schirm pt-BR}]" {
		t.Errorf("for any source, got %s", got)
	}
	if _, err := f.For("en", "fr"); err == nil || err.Error() != "g.csv has no column for fr; it has en, de, pt-BR, pt-PT" {
		t.Errorf("for French, got %v", err)
	}
}
