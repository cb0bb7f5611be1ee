package document

import "testing"

const needsReview = ` state="needs-review-translation" state-qualifier="mt-suggestion"`

func xliff1(language, units string) string {
	return `<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en"` + language + ">\n<body>" + units + "</body></file></xliff>"
}

// xliffUnit is the case of one unit of XLIFF 1.2 that has no target.
func xliffUnit(name, source, target string, sentences ...string) catalogCase {
	return catalogCase{
		name: name, target: "de", sentences: sentences,
		source: xliff1("", "<trans-unit><source>"+source+"</source></trans-unit>"),
		want:   xliff1(` target-language="de"`, "<trans-unit><source>"+source+"</source><target"+needsReview+">"+target+"</target></trans-unit>"),
	}
}

func TestXLIFF1FillsMissingTargets(t *testing.T) {
	const untouched = `
  <trans-unit id="a"><source>Done</source><target>Fertig</target></trans-unit>
  <trans-unit id="b"><source>Bus</source><target state="translated">Bus</target></trans-unit>
  <trans-unit id="c" translate="no"><source>Tarry</source></trans-unit>
  <trans-unit id="d"><source>The</source><target state="final"/></trans-unit>
  <group translate="no"><trans-unit id="e"><source>Tarry</source></trans-unit></group>`
	checkCatalogs(t, XLIFF, []catalogCase{{
		name: "targets", target: "de", source: xliff1(` target-language='de-AT'`, untouched+`
  <trans-unit id="1">
    <source xml:lang="en">Open</source>
    <note>A note</note>
    <alt-trans><source>Opens</source><target/></alt-trans>
  </trans-unit>
  <trans-unit id="2"><source>Close</source><target state='new' /></trans-unit>
  <trans-unit id="3"><source>Save</source><target state="new">Save</target></trans-unit>
  <trans-unit id="4"><source>a b</source><seg-source><mrk mtype="seg">one</mrk> <mrk mtype="seg">two</mrk></seg-source></trans-unit>`),
		want: xliff1(` target-language='de-AT'`, untouched+`
  <trans-unit id="1">
    <source xml:lang="en">Open</source>
    <target xml:lang="de-AT"`+needsReview+`>OPEN</target>
    <note>A note</note>
    <alt-trans><source>Opens</source><target/></alt-trans>
  </trans-unit>
  <trans-unit id="2"><source>Close</source><target state='needs-review-translation' state-qualifier="mt-suggestion">CLOSE</target></trans-unit>
  <trans-unit id="3"><source>Save</source><target`+needsReview+`>SAVE</target></trans-unit>
  <trans-unit id="4"><source>a b</source><seg-source><mrk mtype="seg">one</mrk> <mrk mtype="seg">two</mrk></seg-source>`+
			`<target`+needsReview+`><mrk mtype="seg">ONE</mrk> <mrk mtype="seg">TWO</mrk></target></trans-unit>`),
		sentences: []string{"Open", "Close", "Save", "one", "two"},
	}})
}

func TestXLIFFKeepsInlineCodes(t *testing.T) {
	checkCatalogs(t, XLIFF, []catalogCase{
		xliffUnit("codes",
			`Ask <g id="1">Tom &amp; Jo</g> for <ph id="2">{name <sub>a</sub>}</ph> or <bpt id="3">&lt;b></bpt>me<ept id="3">&lt;/b></ept>.`,
			`ASK <g id="1">TOM &amp; JO</g> FOR <ph id="2">{name <sub>a</sub>}</ph> OR <bpt id="3">&lt;b></bpt>ME<ept id="3">&lt;/b></ept>.`,
			"Ask <g1>Tom & Jo</g1> for {2} or <g3>me</g3>."),
		xliffUnit("Angular's tags",
			`Hi <x id="START_BOLD_TEXT"/>dear <x id="INTERPOLATION"/><x id="CLOSE_BOLD_TEXT"/>!<x id="LINE_BREAK" ctype="lb"/>Bye`,
			`HI <x id="START_BOLD_TEXT"/>DEAR <x id="INTERPOLATION"/><x id="CLOSE_BOLD_TEXT"/>!<x id="LINE_BREAK" ctype="lb"/>BYE`,
			"Hi <g1>dear {2}</g1>!", "Bye"),
		xliffUnit("protected", `Run <mrk mtype="protected">make all</mrk> with %lld%%`, `RUN <mrk mtype="protected">make all</mrk> WITH %lld%%`),
		xliffUnit("CDATA and lines", "<![CDATA[A <b>cat</b> & dog]]> go\n  on&#10;Next", "<![CDATA[A <b>CAT</b> & DOG]]> GO\n  ON&#10;NEXT"),
	})
}

func TestXLIFFTranslatesEachBranchOfAnICUMessage(t *testing.T) {
	const x = `<x id="INTERPOLATION" equiv-text="{{ n }}"/>`
	code := func(attributes string) string { return `<ph id=` + attributes + ` equiv="INTERPOLATION"/>` }
	segment := func(language, state, content string) string {
		return `<xliff version="2.0"` + language + `><segment` + state + `><source>{n, plural, other {` + code(`"0"`) + ` cats}}</source>` + content + `</segment></xliff>`
	}
	checkCatalogs(t, XLIFF, []catalogCase{
		xliffUnit("plural", "{VAR_PLURAL, plural, =0 {no cat} other {"+x+" cats &amp; dogs}}",
			"{VAR_PLURAL, plural, =0 {NO CAT} one {"+x+" CATS &amp; DOGS} other {"+x+" CATS &amp; DOGS}}"),
		xliffUnit("no other", "{VAR_SELECT, select,\n a {he}\n b {she}}", "{VAR_SELECT, select,\n a {HE}\n b {SHE}}", "he", "she"),
		xliffUnit("a tag across branches", `See {n, select, a {<g id="1">he} other {she</g>}}`, `SEE {n, select, a {<g id="1">he} other {she</g>}}`),
		{
			name: "ids in XLIFF 2", target: "de", source: segment("", "", ""),
			want: segment(` trgLang="de"`, ` state="translated" subState="tarry:needs-review"`,
				"<target>{n, plural, one {"+code(`"0"`)+" CATS} other {"+`<ph id="0.1" equiv="INTERPOLATION" copyOf="0"/>`+" CATS}}</target>"),
		},
	})
}

func TestXLIFF2(t *testing.T) {
	const (
		root   = `<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" version="2.1" srcLang="en"`
		source = `<x:source>Use <x:pc id="1">the <x:ph id="2"/></x:pc>, <x:mrk id="m" translate="no">make</x:mrk> ` +
			`or <x:sm id="s" translate="no"/>go vet<x:em startRef="s"/> now.</x:source>`
		target = `<x:target>USE <x:pc id="1">THE <x:ph id="2"/></x:pc>, <x:mrk id="m" translate="no">make</x:mrk> ` +
			`OR <x:sm id="s" translate="no"/>go vet<x:em startRef="s"/> NOW.</x:target>`
		file = ">\n" + `<x:file translate="no"><x:unit><x:segment><x:source>Tarry</x:source></x:segment></x:unit><x:unit translate="yes">`
		end  = `</x:segment><x:ignorable><x:source> </x:source></x:ignorable></x:unit></x:file></x:xliff>`
	)
	checkCatalogs(t, XLIFF, []catalogCase{{
		name: "segments", target: "fr",
		source:    `<?xml version="1.0" encoding="UTF-16"?>` + root + file + `<x:segment state="initial">` + source + end,
		want:      `<?xml version="1.0" encoding="UTF-8"?>` + root + ` trgLang="fr"` + file + `<x:segment state="translated" subState="tarry:needs-review">` + source + target + end,
		sentences: []string{"Use <g1>the {2}</g1>, {3} or {4} now."},
	}})
}

func TestXLIFFErrors(t *testing.T) {
	checkCatalogErrors(t, XLIFF, map[string]string{
		"\n<html/>": "line 2: the root must be one <xliff> element",
		xliff1("", "<trans-unit>\n<source>{n, plural, other {a}</source></trans-unit>"): "line 3: ",
		`<xliff version="3"/>`:       "line 1: the version of XLIFF",
		xliff1("", "<trans-unit/>"):  "line 2: <trans-unit> has no <source>",
		xliff1("", "\n<trans-unit>"): "line 3: not well-formed XML",
		xliff1("", "&secret;"):       "line 2: not well-formed XML",
		xliff1(` target-language="fr"`, "<trans-unit><source>Yes</source><target>Oui</target></trans-unit>"): "line 2: the file already has translations into fr",
	})
}
