package document

import (
	"errors"
	"fmt"
	"strings"
)

// ErrTooComplex is among the causes of an error if a document passes a limit on its markup.
var ErrTooComplex = errors.New("the markup is too complex")

// ErrTooManySentences is among the causes of an error if a document passes [Options.MaxSentences].
var ErrTooManySentences = errors.New("too many sentences")

// maxDepth is how deep markup may nest. Browsers stop at the same depth.
const maxDepth = 512

func tooDeep(source string, at int) error {
	return fmt.Errorf("line %d: %w: it nests more than %d deep", lineAt(source, at), ErrTooComplex, maxDepth)
}

// lineAt returns the number of the line that holds the byte at a position. In an archive, it counts within the part.
func lineAt(source string, position int) int {
	before := source[:position]
	if strings.HasPrefix(source, partMark) {
		before = before[strings.LastIndex(before, partMark)+1:]
	}
	return 1 + countLineEnds(before)
}

func countLineEnds(s string) int {
	return strings.Count(s, "\n") + strings.Count(s, "\r") - strings.Count(s, "\r\n")
}
