package document

import (
	"errors"
	"fmt"
	"strings"
)

// ErrTooComplex is among the causes of an error if a document passes a limit on its markup.
var ErrTooComplex = errors.New("the markup is too complex")

// maxDepth is how deep markup may nest. Browsers stop at the same depth.
const maxDepth = 512

func tooDeep(source string, at int) error {
	return fmt.Errorf("line %d: %w: it nests more than %d deep", lineAt(source, at), ErrTooComplex, maxDepth)
}

// lineAt returns the number of the line that holds the byte at a position.
func lineAt(source string, position int) int {
	before := source[:position]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}
