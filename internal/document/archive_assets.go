package document

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// AssetsDigest returns a hash of those members of an archive that are not in its source, such as
// pictures and styles. It does not depend on their order, their dates or how they are packed.
func AssetsDigest(file []byte, source string) string {
	a, err := openArchive(file)
	if err != nil {
		return ""
	}
	for name := range parts(source) {
		delete(a.members, name)
	}
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(a.members)) {
		if member := a.members[name]; !strings.HasSuffix(name, "/") {
			fmt.Fprintf(sum, "%q %d %d\n", name, member.UncompressedSize64, member.CRC32)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
