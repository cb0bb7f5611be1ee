package document

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// AssetsDigest returns a hash of all that an archive has apart from its source, such as pictures
// and styles. It does not depend on the members' order, dates or packing. It is empty for any other file.
func (f Format) AssetsDigest(file []byte) string {
	spec := f.spec().archive
	if spec == nil {
		return ""
	}
	a, err := openArchive(file)
	if err != nil {
		return ""
	}
	partNames, _ := spec.findParts(a) // If this fails, every member counts as an asset.
	isPart := make(map[string]bool)
	for _, name := range partNames {
		isPart[name] = true
	}

	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(a.members)) {
		switch member := a.members[name]; {
		case strings.HasSuffix(name, "/"):
		case !isPart[name]:
			fmt.Fprintf(sum, "%q %d %d\n", name, member.UncompressedSize64, member.CRC32)
		case spec.writeRest != nil:
			part, err := a.read(name)
			fmt.Fprintf(sum, "%q %v\n", name, err)
			spec.writeRest(sum, part)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
