package document

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/tarry/tarry/internal/texttest"
)

// referenceTokens describes the tokens that x/net/html finds.
func referenceTokens(source string) (tokens []string) {
	for z := html.NewTokenizer(strings.NewReader(source)); z.Next() != html.ErrorToken; {
		raw := string(z.Raw()) // Token changes these bytes.
		t := z.Token()
		described := htmlToken{kind: commentToken, selfClosing: t.Type == html.SelfClosingTagToken}
		switch t.Type {
		case html.TextToken:
			described.kind = textToken
		case html.StartTagToken, html.SelfClosingTagToken:
			described.kind, described.name = startTagToken, t.Data
			if described.selfClosing || t.Data == "noscript" {
				z.NextIsNotRawText()
			}
		case html.EndTagToken:
			described.kind, described.name = endTagToken, t.Data
		}
		tokens = append(tokens, describe(described, raw))
	}
	return tokens
}

func describe(t htmlToken, raw string) string {
	return fmt.Sprint(t.kind, isBlock(t.name), t.selfClosing && t.kind == startTagToken, raw)
}

var strayInScriptComment = regexp.MustCompile(`(?is)<script.*<!--.*<[^a-z/]`)

func checkTokens(t *testing.T, source string) {
	source = strings.TrimRight(source, "</") // At the end, the reference makes a second text of these.
	var got []string
	for token := range htmlTokens(source, span(0, len(source))) {
		if token.kind != unfinishedToken {
			got = append(got, describe(token, token.Of(source)))
		}
	}
	if strings.Contains(source, "<?php") || strings.Contains(source, "<?=") || strings.Contains(source, "<![CDATA[") {
		return // The reference ends these too soon.
	}
	if strayInScriptComment.MatchString(source) {
		return // The reference forgets there that it is in a comment, which the standard does not.
	}
	if want := referenceTokens(source); !slices.Equal(got, want) {
		t.Errorf("%q:\ngot  %q\nwant %q", source, got, want)
	}
}

func TestHTMLIsCutAsTheStandardSays(t *testing.T) {
	fragments := []string{
		"<", ">", "</", "/", "/>", "<a", "<P ", " ", "\n", "b", "=", "\"", "'", "<!", "<?", "<!--", "-", "--", "-->", "!", "<!DOCTYPE",
		"<script>", "<script", "</script>", "</SCRIPT", "<title>", "</title>", "<plaintext>", "<noscript>",
	}
	for source := range texttest.Mixtures(fragments, 20_000, 12) {
		if checkTokens(t, source); t.Failed() {
			return
		}
	}
}

func FuzzHTMLTokens(f *testing.F) {
	f.Add(`<!DOCTYPE html><p a=b c = "d>" e/><!-- f --!><script><!--<script></script>--></script ><title><b></title>`)
	f.Fuzz(checkTokens)
}
