package document

import "golang.org/x/net/html/atom"

// isBlock reports whether no sentence runs across the element's tags.
func isBlock(name string) bool {
	switch name {
	case "address", "article", "aside", "base", "blockquote", "body", "button", "caption", "center", "col", "colgroup",
		"datalist", "dd", "details", "dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form",
		"h1", "h2", "h3", "h4", "h5", "h6", "head", "header", "hgroup", "hr", "html", "iframe", "label", "legend", "li", "link",
		"main", "menu", "meta", "nav", "noscript", "ol", "optgroup", "option", "p", "pre", "script", "section", "select",
		"style", "summary", "table", "tbody", "td", "template", "textarea", "tfoot", "th", "thead", "title", "tr", "ul",
		"Admonition", "Details", "TabItem", "Tabs":
		return true
	}
	return false
}

// isCode reports whether the element's text is something other than prose.
func isCode(name string) bool {
	switch name {
	case "code", "iframe", "kbd", "listing", "math", "noembed", "noframes", "plaintext", "pre", "samp", "script", "style",
		"svg", "textarea", "tt", "var", "xmp", "Code", "CodeBlock":
		return true
	}
	return false
}

// isComponent reports whether a name is that of a component of JSX. HTML's names are in lower case.
func isComponent(name string) bool { return name != "" && name[0] >= 'A' && name[0] <= 'Z' }

// isRawText reports whether the element's content is text even where it looks like tags.
func isRawText(name string) bool {
	switch name {
	case "iframe", "noembed", "noframes", "plaintext", "script", "style", "textarea", "title", "xmp":
		return true
	}
	return false
}

// mayBeMenuItem reports whether the element is a link or a custom element. Adjacent ones are a menu.
func mayBeMenuItem(name string) bool { return name == "a" || atom.Lookup([]byte(name)) == 0 }

// isVoid reports whether the element never has an end tag.
func isVoid(name string) bool {
	switch name {
	case "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr":
		return true
	}
	return false
}

// impliedEnds returns the open elements that this one's start tag ends, unless one of scope is nearer.
func impliedEnds(name string) (names, scope []string) {
	switch name {
	case "li":
		return []string{"li"}, []string{"ul", "ol", "menu"}
	case "dt", "dd":
		return []string{"dt", "dd"}, []string{"dl"}
	case "td", "th":
		return []string{"td", "th"}, []string{"table"}
	case "tbody", "tfoot":
		return []string{"thead", "tbody"}, []string{"table"}
	case "body":
		return []string{"head"}, nil
	case "tr", "option", "optgroup", "a":
		return []string{name}, []string{"table", "select"}
	}
	return nil, nil
}
