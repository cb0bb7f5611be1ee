package document

import (
	"slices"
	"strings"
)

// withWrittenKeys returns the extract of an edited Word file with the parts and the keys of the
// extract that was written. A word processor saves every format in its own way, which changes the
// keys, and may rename the parts. [Format.AssetsDigest] shows whether any of that has happened.
func withWrittenKeys(written, edited string) string {
	editedParts := make(map[string][]string)
	hasProse := make(map[string]bool)
	for name, content := range parts(edited) {
		editedParts[name] = paragraphsOf(content.Of(edited))
		for _, line := range editedParts[name] {
			hasProse[splitExtractLine(line).prose] = true
		}
	}

	var b strings.Builder
	for name, content := range parts(written) {
		b.WriteString(partMark + name + partMark)
		lines := paragraphsOf(content.Of(written))
		language := strings.TrimPrefix(content.Of(written), strings.Join(lines, ""))
		isLost := func(line string) bool { return !hasProse[splitExtractLine(line).prose] }
		switch editedLines, found := editedParts[name]; {
		case len(editedLines) == len(lines):
			for i, line := range editedLines {
				lines[i] = withKeysOf(lines[i], line)
			}
		case found && name == firstPart(written), slices.ContainsFunc(lines, isLost):
			lines = editedLines
		}
		b.WriteString(strings.Join(lines, "") + language)
	}
	return b.String()
}

func firstPart(source string) string {
	for name := range parts(source) {
		return name
	}
	return ""
}

// paragraphsOf returns the lines of a part's extract, with their ends, apart from that of its language.
func paragraphsOf(extract string) []string {
	return slices.DeleteFunc(slices.Collect(strings.Lines(extract)), func(line string) bool { return strings.HasPrefix(line, languageStart) })
}

// An extractLine is a paragraph's text, and its tags' keys in the order in which each first comes.
type extractLine struct {
	prose string
	keys  []string
}

func splitExtractLine(line string) (split extractLine) {
	var prose strings.Builder
	seen := map[string]bool{"": true}
	for t := range extractTokens(line, span(0, len(line))) {
		if t.tag == "" {
			prose.WriteString(t.Of(line))
		}
		if !seen[t.key] {
			split.keys, seen[t.key] = append(split.keys, t.key), true
		}
	}
	split.prose = prose.String()
	return split
}

// withKeysOf returns an edited line with the keys of the written one, if it has as many.
func withKeysOf(written, edited string) string {
	before, after := splitExtractLine(written), splitExtractLine(edited)
	switch {
	case slices.Equal(slices.Sorted(slices.Values(before.keys)), slices.Sorted(slices.Values(after.keys))):
		return edited
	case before.prose == after.prose:
		return written
	case len(before.keys) != len(after.keys):
		return edited
	}
	var oldAndNew []string
	for i, key := range after.keys {
		oldAndNew = append(oldAndNew, " "+key+">", " "+before.keys[i]+">", " "+key+"/>", " "+before.keys[i]+"/>")
	}
	return strings.NewReplacer(oldAndNew...).Replace(edited)
}
