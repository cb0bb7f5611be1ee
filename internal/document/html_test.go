package document

import (
	"slices"
	"strings"
	"testing"
)

func TestAttributesThatPeopleReadAreTranslated(t *testing.T) {
	checkProse(t, HTML,
		`<p>⟦A⟧ <img src="cat.png" ALT = "⟦Small cat.⟧ ⟦It sleeps.⟧"> ⟦is⟧ <abbr class=x title='⟦very old⟧'>⟦old⟧</abbr>.`,
		`<input placeholder="⟦Your name⟧" value="Ann"><input value="⟦Send⟧" type=SUBMIT><button value="go" aria-label="⟦Close⟧"></button>`,
		`<meta content="⟦A page⟧" name=description><meta name=viewport content="wide"><link title="dark"><textarea placeholder="⟦Say⟧">as is</textarea>`,
		`<div translate=no title="Keep"><img alt="Keep"><img translate alt="⟦Change⟧"></div><pre><a title="Keep">a</a></pre><img alt title="">`,
		`<img alt="<?= t('Keep') ?>"><img alt="⟦Hello⟧ {{ name }}"><p title="⟦Two`+"\n"+`lines⟧">`,
	)
}

func TestAnInvalidTranslateValueInherits(t *testing.T) {
	checkProse(t, HTML, `<div translate=NO><p translate=false>Keep<p translate="">⟦Change⟧</div><p translate=false>⟦Change⟧`)
}

func TestAnAttributesTranslationStaysInsideIt(t *testing.T) {
	for source, want := range map[string]string{
		`<img alt="Cat">`:           `<img alt="l'a &quot;b&quot; &gt;">`,
		`<img alt='Cat'>`:           `<img alt='l&#39;a "b" &gt;'>`,
		`<img alt=Cat id=a>`:        `<img alt="l'a &quot;b&quot; &gt;" id=a>`,
		`Keep <img alt=Cat> this.`:  `Keep <img alt="l'a &quot;b&quot; &gt;"> this.`,
		`Keep <img alt=Dog> a Cat.`: `Keep <img alt=Dog> a l'a "b" &gt;.`,
	} {
		if got, _ := translated(t, source, Options{Format: HTML}, strings.NewReplacer("Cat", `l'a "b" >`).Replace); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestInnerSentencesMoveWithTheirMarkup(t *testing.T) {
	doc, err := Parse(`<p>See <a title="First">this</a> or <img alt="Second"> now. Bye.`, Options{Format: HTML})
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"See <g1>this</g1> or <x2/> now.", "First", "Second", "Bye."}; !slices.Equal(doc.Sentences(), want) {
		t.Fatalf("got %q", doc.Sentences())
	}
	for i, want := range []bool{false, true, true, false} {
		if doc.IsInner(i) != want || doc.StartsParagraph(i) != (i == 0) {
			t.Errorf("sentence %d: inner is %v, and it starts a paragraph: %v", i, doc.IsInner(i), doc.StartsParagraph(i))
		}
	}

	translations := []string{"Sieh <x2/> oder <g1>dies</g1>.", "Eins", "Zwei", "Ade."}
	const outer = `Sieh <img alt="Zwei"> oder <a title="Eins">dies</a>.`
	got, spans := doc.JoinSpans(translations)
	if got != "<p>"+outer+" Ade." || doc.JoinFrom(0, translations[:3]) != outer {
		t.Errorf("got %s, and the first sentence is %s", got, doc.JoinFrom(0, translations[:3]))
	}
	for i, want := range []string{outer, "Eins", "Zwei", "Ade."} {
		if spans[i].Of(got) != want {
			t.Errorf("sentence %d is at %q", i, spans[i].Of(got))
		}
	}
}

func TestAPageSaysItsLanguageAndEncoding(t *testing.T) {
	const meta, xmlns = `<meta charset="utf-8">`, ` xmlns="http://www.w3.org/1999/xhtml"`
	for _, c := range []struct{ target, source, want string }{
		{"pt_br", `<html lang=en-US><head><title>a</title>`, `<html lang=pt-BR><head>` + meta + `<title>A</title>`},
		{"ar", `<!doctype html><HTML class=x>a`, `<!doctype html><HTML lang="ar" dir="rtl" class=x>` + meta + `A`},
		{"de", `<!DOCTYPE html><p>a`, `<!DOCTYPE html><html lang="de">` + meta + `<p>A`},
		{"de", `<html dir='rtl' lang='he'><meta charset=latin1><body dir=rtl>`, `<html dir='ltr' lang='de'><meta charset=utf-8><body dir=ltr>`},
		{"de", `<html lang=en><p lang=en-GB><q lang=fr dir=rtl>`, `<html lang=de><p lang=de><q lang=fr dir=rtl>`},
		{"de", `<html lang="{{ lang }}"><!-- <meta charset=x> -->©`, `<html lang="{{ lang }}">` + meta + `<!-- <meta charset=x> -->©`},
		{"de", `<?xml version="1.0" encoding="UTF-16"?><html>a`, `<?xml version="1.0" encoding="utf-8"?><html lang="de" xml:lang="de">A`},
		{"", `<html` + xmlns + `><head>a`, `<html` + xmlns + `><head><meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>A`},
		{"de", `<title>a</title>`, meta + `<title>A</title>`},
		{"de", `<p>a fragment`, `<p>A FRAGMENT`},
	} {
		if got, _ := translated(t, c.source, Options{Format: HTML, File: true, Target: c.target}, uppercase); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
	const request = `<html lang=en><head>`
	if got, _ := translated(t, request+"a", Options{Format: HTML, Target: "de"}, uppercase); got != request+"A" {
		t.Errorf("a request became %s", got)
	}
}
