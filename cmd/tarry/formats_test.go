package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tarry/tarry/internal/document"
)

func TestEachFormatComesThroughAsEditorsSaveIt(t *testing.T) {
	utf16 := func(order unicode.Endianness, s string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s) // UTF-16 can encode any text.
		return encoded
	}
	const cue = "00:00:01.000 --> 00:00:02.000\r\n"
	files, want := map[string]string{}, map[string]string{}
	for name, c := range map[string][2]string{
		"a.txt":  {"The café on the coast\r\nopens at noon.\r\n", "THE CAFÉ ON THE COAST\r\nOPENS AT NOON.\r\n"},
		"a.md":   {"---\r\nt: x\r\n---\r\n- Café `a`\r\n", "---\r\nt: x\r\n---\r\n- CAFÉ `a`\r\n"},
		"A.HTML": {"<p id=a>Café</p>\r\n", "<p id=a>CAFÉ</p>\r\n"},
		"b.html": {"<script>go()</script>", "<script>go()</script>"},
		"a.srt":  {"1\r\n" + cue + "Café\r\n", "1\r\n" + cue + "CAFÉ\r\n"},
		"a.vtt":  {"WEBVTT\r\n\r\nid\r\n" + cue + "Café", "WEBVTT\r\n\r\nid\r\n" + cue + "CAFÉ"},
	} {
		for kind, saved := range map[string]string{
			"plain": c[0], "bom": "\uFEFF" + c[0], "le": utf16(unicode.LittleEndian, c[0]), "be": utf16(unicode.BigEndian, c[0]),
		} {
			files[kind+name], want[kind+name] = saved, c[1]
		}
	}
	inFolder(t, files)
	args := []string{"translate", "--to=de", uppercaseEngine(), "-o", "de/"}
	for name := range files {
		args = append(args, name)
	}
	tarry(t, "", args...).expect(t, 0, "")
	for name := range files {
		expectFile(t, "de/"+name, want[name])
	}
}

func TestTranslateTakesAFormatAnEncodingAndLines(t *testing.T) {
	run := func(input string, args ...string) outcome {
		return tarry(t, input, append([]string{"translate", "--to=de", uppercaseEngine()}, args...)...)
	}
	const page = "<meta charset=latin1>\n<p>caf\xe9"
	run("\n<p>caf\xe9", "--format=html").expect(t, 1, "", "standard input, line 2: not UTF-8", "--encoding")
	run(page, "--format=html").expect(t, 0, "<meta charset=utf-8>\n<p>CAFÉ")
	run(page, "--format=html", "--encoding=utf8").expect(t, 1, "", "line 2: not UTF-8")
	run(page, "--format=html", "--encoding=latin1").expect(t, 0, "<meta charset=utf-8>\n<p>CAFÉ")
	run("a\n\x82", "--encoding=shift_jis").expect(t, 1, "A\n", "line 2: not text in Shift JIS")
	run("", "--encoding=klingon").expect(t, 1, "", "such as utf-8")
	run("", "--format=unknown").expect(t, 1, "", document.FormatNames(), "markdown")
	expectParts(t, run("", "--help").stdout, document.FormatNames())
	run(strings.Repeat("<div>", 600), "--format=html").expect(t, 1, "", "standard input: line 1", "512 deep")

	const wrapped = "I refuse to go to the\ncoast today.\nBye.\n"
	run(wrapped).expect(t, 1, "I refuse to go to the\ncoast today.\nBYE.\n", "line 1: not translated")
	run(wrapped, "--lines").expect(t, 1, "I refuse to go to the\nCOAST TODAY.\nBYE.\n")
	run("- One\n\nTwo.\nI *refuse* it.\n", "--format=md").expect(t, 1, "- ONE\n\nTWO.\nI *refuse* it.\n", "line 4: not translated")
}

func TestPlainTextIsDetectedAsAWhole(t *testing.T) {
	const english = "The train to the coast leaves at noon, and all who want to come with us have to be at the station before then.\n"
	run := func(input string) outcome {
		return tarry(t, input, "translate", "--from=auto", "--to=de", uppercaseEngine())
	}
	run(english+"はい\n").expect(t, 0, strings.ToUpper(english)+"はい\n")
	run("今日はとてもいいてんきですね。\n").expect(t, 1, "", "nothing translates ja to de")
}

func TestAModelInTheFileIsChecked(t *testing.T) {
	for content, want := range map[string]string{
		"models: [{name: a, from: b, beam: 99}]":        "line 1: beam: expected a whole number from 1 to 16",
		"models:\n- {beam: 2}":                          "line 2: a model needs a name and a from",
		"models: [{name: a, form: b}]":                  "form: unknown key",
		"models: [{name: a, from: 'apertium:eng-spa'}]": "by itself",
	} {
		inFolder(t, map[string]string{"tarry.yaml": content})
		tarry(t, "", "check", "tarry.yaml").expect(t, 1, "", want)
	}
}

// The tests below use the real model.

func TestTheRealModelDamagesNothing(t *testing.T) {
	cases := [][]string{ // Each is a line, and then the parts that its translation must have exactly once.
		{"Ms. Şahin-Łącka moved from Kraków to 北京 last year.", "Şahin", "Łącka", "北京", "Jahr"},
		{"Hello %1$s, you have {count, plural, one {# item} other {# items}} in ${CART}.", "%1$s", "{count, plural, one {# item} other {# items}}", "${CART}"},
		{"Ask @old_mill about #bread 🥖 at https://example.org/a_b?c=%20&d, or mail jo+x@example.net.", "@old_mill", "#bread", "🥖", "https://example.org/a_b?c=%20&d", "jo+x@example.net"},
		{"Move [X3X] to /var/log/app.log<br>and wait ~2^3 days.", "[X3X]", "/var/log/app.log", "<br>", "~", "^"},
		{"PLEASE CLOSE THE DOOR.", "TÜR"},
		{"Doctors in Austria sell oil.", "Österreich", "Öl"},
		{strings.Repeat("We walked along the river and looked at the old houses, ", 12) + "and then we came to room 4821.", "4821"},
	}
	var input strings.Builder
	for _, c := range cases {
		input.WriteString(c[0] + "\n")
	}
	out := tarry(t, input.String(), "translate", "--to=de")
	got := strings.Split(out.stdout, "\n")
	if out.status != 0 || len(got) != len(cases)+1 || strings.Contains(out.stdout, "⁇") {
		t.Fatalf("%+v", out)
	}
	for i, c := range cases {
		for _, part := range c[1:] {
			if strings.Count(got[i], part) != 1 {
				t.Errorf("%q does not have %q once", got[i], part)
			}
		}
	}
}

func TestTheRealModelTranslatesAroundMarkup(t *testing.T) {
	tarry(t, "The [house](a.md) is **very** small.\n", "translate", "--to=de", "--format=markdown").expect(t, 0, "Das [Haus](a.md) ist **sehr** klein.\n")
}

func TestSpanishReachesGermanThroughApertiumAndTheRealModel(t *testing.T) {
	if _, err := exec.LookPath("apertium"); err != nil && os.Getenv("CI") == "" {
		t.Skip("Apertium is not installed")
	}
	const spanish = "La casa es pequeña y el agua está fría.\n"
	out := tarry(t, spanish, "translate", "--to=de", "--jsonl", "--model=apertium:spa-eng", "--model=google-t5/t5-small")
	expectParts(t, out.stdout, "Das Haus ist klein", `"source":"es"`, `"model":"apertium:spa-eng + google-t5/t5-small"`)
}

func TestANamedModelSearchesWithItsBeam(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": "models: [google-t5/t5-small, {name: careful, from: google-t5/t5-small, beam: 4}]"})
	address, _ := startServe(t, "--config=tarry.yaml")
	const text = "The dog is asleep.\nWe stay home.\nSee you soon!\nThe parcel came.\nBring six plates.\n"
	quick := tarry(t, text, "translate", "--to=de", "--server", address)
	careful := tarry(t, text, "translate", "--to=de", "--server", address, "--model=careful")
	expectParts(t, careful.stdout, "Hund", "Paket")
	if quick.stdout == careful.stdout {
		t.Errorf("both gave %q", quick.stdout)
	}
}
