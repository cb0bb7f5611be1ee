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
	indexOf := func(item *xmlNode) int {
		return slices.IndexFunc(forms, func(f plural.Form) bool { return f.Category == item.get("quantity") })
	}
	isWritten := make([]bool, len(forms))
	for _, item := range items {
		indentation := item.indentation(source)
		var written strings.Builder
		for i, form := range forms {
			// A new item goes before the first that comes later in CLDR's order.
			isNew := findQuantity(items[:min(len(items), 2*plural.MaxForms)], form.Category) == nil
			if !isWritten[i] && (i == indexOf(item) || isNew && (i < indexOf(item) || item == other)) {
				written.WriteString(indentation + write(i))
				isWritten[i] = true
			}
		}
		if indexOf(item) < 0 {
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
	isSingular, _ := pluralSource(forms, i, one.content.Of(source), other.content.Of(source), &printfVariables)
	switch {
	case isSingular:
		return one
	case forms[i].Category == "one":
		return other
	}
	return cmp.Or(findQuantity(items, forms[i].Category), other)
}

// showQuantity makes an item of a plurals element read with a sample of its quantity.
func showQuantity(m *catalogMessage, items []*xmlNode, quantity string, forms []plural.Form) {
	source := m.b.doc.source
	items = items[:min(len(items), plural.MaxForms)]
	i := slices.IndexFunc(forms, func(f plural.Form) bool { return f.Category == quantity })
	if i < 0 {
		return
	}
	counterpart := items[0].content.Of(source)
	if different := slices.IndexFunc(items, func(n *xmlNode) bool { return n.content.Of(source) != m.Of(source) }); different >= 0 {
		counterpart = items[different].content.Of(source)
	}
	// Android counts in whole numbers, so a form for fractions or millions reads as the last ordinary one.
	form := forms[i]
	for _, f := range forms {
		if !forms[i].IsForCounts() && f.IsForCounts() {
			form = f
		}
	}
	sample := form.Sample
	other := cmp.Or(findQuantity(items, "other"), items[len(items)-1])
	if sample != "1" || m.Of(source) == other.content.Of(source) {
		sample = cmp.Or(form.LargeSample(), sample)
	}
	m.showCount(sample, counterpart)
}
