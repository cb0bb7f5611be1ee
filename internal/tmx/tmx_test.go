package tmx

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func write(t *testing.T, pairs ...Pair) string {
	t.Helper()
	var b strings.Builder
	err := Write(&b, "1", func(yield func(Pair, error) bool) {
		for _, p := range pairs {
			yield(p, nil)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// read returns each pair as "source>target sentence=translation".
func read(file, source string, targets ...string) (pairs []string, err error) {
	languages := NewLanguages(source, targets)
	err = Read(strings.NewReader(file), func(u Unit) {
		for _, p := range languages.Pairs(u) {
			pairs = append(pairs, fmt.Sprintf("%s>%s %s=%s", p.Source, p.Target, p.Sentence, p.Translation))
		}
	})
	return pairs, err
}

func fileOf(units ...string) string {
	return `<tmx version="1.4"><header srclang="EN-US"/><body>` + "\n<tu>" + strings.Join(units, "</tu>\n<tu>") + "</tu></body></tmx>"
}

func tuv(language, segment string) string {
	return `<tuv xml:lang="` + language + `"><seg>` + segment + `</seg></tuv>`
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	want := Pair{
		Source: "en", Target: "de", Digest: "abc", Line: 5,
		Sentence: "</g1> A & <g2>b</g2> {3} <x4/> <g5>", Translation: "</g1> {3} <x4/> \"<i>\" <g2>ä</g2> <g5>",
	}
	file := write(t, want)
	const segment = `<it pos="end" x="1">&lt;/g1&gt;</it> A &amp; <bpt i="2" x="2">&lt;g2&gt;</bpt>b<ept i="2">&lt;/g2&gt;</ept> ` +
		`<ph x="3">{3}</ph> <ph x="4">&lt;x4/&gt;</ph> <it pos="begin" x="5">&lt;g5&gt;</it>`
	if !strings.Contains(file, tuv("en", segment)) {
		t.Errorf("the file is\n%s", file)
	}
	var got []Pair
	err := Read(strings.NewReader(file), func(u Unit) { got = NewLanguages("", []string{"de"}).Pairs(u) })
	if err != nil || !slices.Equal(got, []Pair{want}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if pairs, err := read(write(t), "", "de"); err != nil || len(pairs) > 0 {
		t.Errorf("an empty file gives %q, %v", pairs, err)
	}
}

func TestAnotherToolsCodesAreNumberedAsTarryWould(t *testing.T) {
	for _, c := range []struct{ source, target, want string }{
		{
			`<bpt i="7" x="9">&lt;b></bpt>A<ept i="7">&lt;/b></ept> <ph x="2">%s</ph> <ph x="3" type="image"/>`,
			`<ph x="2"/> <bpt i="1" x="9"/>B<ept i="1"/> <ph x="3" type="image"/>`, "<g1>A</g1> {2} <x3/>={2} <g1>B</g1> <x3/>",
		},
		{`A <ph x="1">&lt;x7/></ph>`, `<ph x="1"/> B <ph/>`, "A <x7/>=<x7/> B {2}"},
		{`<ph>%s</ph> <ph>%d</ph> <ph>%s</ph>`, `<ph>%d</ph> <ph>%s</ph> <ph>%s</ph>`, "{1} {2} {3}={2} {1} {3}"},
		{"\n  A <hi>b</hi>\n  <ph>&lt;img alt='<sub>c</sub>'></ph>\n", `<![CDATA[<B>]]> <ph>new</ph>`, "A b {1}=<B> {2}"},
	} {
		got, err := read(fileOf(tuv("en", c.source)+tuv("de", c.target)), "", "de")
		if err != nil || !slices.Equal(got, []string{"en>de " + c.want}) {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

func TestLanguagesFindTheirBestVariants(t *testing.T) {
	file := fileOf(tuv("pt-PT", "p") + tuv("de_DE", "d") + tuv("en-us", "e") + tuv("fr", "f") + tuv("?", "x"))
	for _, c := range []struct{ source, targets, want string }{
		{"", "de fr-CA", "en-US>de e=d, en-US>fr-CA e=f"},
		{"auto", "pt-BR it", ""},
		{"en", "pt pt-PT", "en-US>pt-PT e=p"},
		{"fr", "en fr", "fr>en f=e"},
		{"it", "de", ""},
	} {
		got, err := read(file, c.source, strings.Fields(c.targets)...)
		if err != nil || strings.Join(got, ", ") != c.want {
			t.Errorf("%s into %s: got %q, %v; want %q", c.source, c.targets, got, err, c.want)
		}
	}
	got, _ := read(strings.Replace(fileOf(tuv("de", "d")+tuv("en", "e")), "EN-US", "*all*", 1), "", "de")
	if !slices.Equal(got, []string{"en>de e=d"}) {
		t.Errorf("with any source: got %q", got)
	}
}

func TestAFileIsReadAsToolsSaveIt(t *testing.T) {
	file := func(encoding string) string {
		return `<?xml version="1.0" encoding="` + encoding + "\"?>\r\n<!DOCTYPE tmx SYSTEM \"tmx14.dtd\">\r\n" +
			fileOf(`<note>n</note><tuv lang="EN"><prop type="x">p</prop><seg>Door</seg></tuv>`+tuv("de", "Tür"))
	}
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file("UTF-16"))
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(file("utf-16be"))
	latin, _ := charmap.ISO8859_1.NewEncoder().String(file("ISO-8859-1"))
	for _, saved := range []string{"\uFEFF" + file("UTF-8"), little, big, latin} {
		if got, err := read(saved, "", "de"); err != nil || !slices.Equal(got, []string{"en>de Door=Tür"}) {
			t.Errorf("%.50q: got %q, %v", saved, got, err)
		}
	}
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	for file, want := range map[string]string{
		"":                        "line 1: not TMX",
		"\n<xliff/>":              "line 2: not TMX",
		fileOf("", "<tuv>"):       "line 3: not well-formed XML",
		"<tmx><body>\n<tu>":       "line 2: not well-formed XML",
		fileOf(tuv("en", "\xff")): "line 2: not well-formed XML: invalid UTF-8",
		`<!DOCTYPE tmx [<!ENTITY a "b">]>` + fileOf(tuv("en", "&a;")): "line 2: not well-formed XML: invalid character entity &a;",
		fileOf(tuv("en", strings.Repeat("<hi>", maxDepth))):           "line 2: it nests more than",
		fileOf(strings.Repeat("<tuv/>", maxUnitElements+1)):           "line 2: a unit has more than",
	} {
		if _, err := read(file, "", "de"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", file, err, want)
		}
	}
}

func TestAFileOverTheLimitIsRefused(t *testing.T) {
	file := fileOf(tuv("en", "One"))
	for limit, want := range map[int]string{len(file): "<nil>", len(file) - 1: "which is the limit"} {
		if err := readLimited(strings.NewReader(file), int64(limit), func(Unit) {}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with %d bytes: got %v", limit, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(fileOf(tuv("en", `<bpt i="1">a</bpt>b<ept i="1"/><hi>c</hi>`) + tuv("de", `<it pos="end"/><ph>{1}</ph>`))))
	f.Fuzz(func(t *testing.T, file []byte) {
		languages := NewLanguages("", []string{"de"})
		_ = Read(bytes.NewReader(file), func(u Unit) {
			for _, p := range languages.Pairs(u) {
				if strings.ContainsAny(p.Sentence+p.Translation, "\r\n") {
					t.Errorf("a line break is left in %+v", p)
				}
			}
		})
	})
}
