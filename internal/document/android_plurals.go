package document

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/plural"
)

// findQuantity returns the item of a plurals element that is for a quantity, or nil.
func findQuantity(items []*xmlNode, quantity string) *xmlNode {
	i := slices.IndexFunc(items, func(n *xmlNode) bool { return n.get("quantity") == quantity })
	if i < 0 {
		return nil
	}
	return items[i]
}

// retargetQuantities returns the edits that give a plurals element an item for each of the target's forms.
// The items that it has keep their places, even those that the target does not use.
func retargetQuantities(source string, items []*xmlNode, forms []plural.Form) (edits []edit) {
	other := cmp.Or(findQuantity(items, "other"), items[len(items)-1])
	write := func(i int) string {
		from := quantitySource(source, items, other, forms, i)
		return setAttributes(from.startTag().Of(source), "quantity", forms[i].Category) + source[from.content.Start:from.End]
	}
	isWritten := make([]bool, len(forms))
	for _, item := range items {
		indentation, own := item.indentation(source), findForm(forms, item.get("quantity"))
		var written strings.Builder
		for i, form := range forms {
			// A new item goes before the first that comes later in CLDR's order.
			isNew := findQuantity(items[:min(len(items), 2*plural.MaxForms)], form.Category) == nil
			if !isWritten[i] && (i == own || isNew && (i < own || item == other)) {
				written.WriteString(indentation + write(i))
				isWritten[i] = true
			}
		}
		if own < 0 {
			written.WriteString(indentation + item.Of(source))
		}
		place := span(item.Start-len(indentation), item.End)
		if written.String() != place.Of(source) {
			edits = append(edits, edit{place, written.String()})
		}
	}
	return edits
}

// quantitySource returns the item whose text is translated for one of the target's forms.
func quantitySource(source string, items []*xmlNode, other *xmlNode, forms []plural.Form, i int) *xmlNode {
	one := findQuantity(items, "one")
	if one == nil {
		one = other
	}
	switch {
	case takesSingular(forms, i, one.content.Of(source), other.content.Of(source), printfSyntax):
		return one
	case forms[i].Category == "one":
		return other
	}
	return cmp.Or(findQuantity(items, forms[i].Category), other)
}

// quantityCount returns the count of one of the items of a plurals element.
func quantityCount(source string, item *xmlNode, items []*xmlNode, forms []plural.Form) messageCount {
	i := findForm(forms, item.get("quantity"))
	if i < 0 {
		return messageCount{}
	}
	items = items[:min(len(items), plural.MaxForms)]
	content := item.content.Of(source)
	different := slices.IndexFunc(items, func(n *xmlNode) bool { return n.content.Of(source) != content })
	counterpart := items[max(different, 0)].content.Of(source)
	other := cmp.Or(findQuantity(items, "other"), items[len(items)-1])
	count := newCount(forms, i, content != other.content.Of(source))
	count.differsAt = item.content.Start + commonPrefix(content, counterpart)
	return count
}
