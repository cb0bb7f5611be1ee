package bergamot

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v4"
)

// maxYAMLNodes bounds the memory for decoding, which is quadratic: the library writes a message
// for every pair of equal keys. A model's options have about 100 nodes.
const maxYAMLNodes = 1000

// unmarshalYAML decodes a small document, and returns only its first fault.
func unmarshalYAML(data []byte, into any) error {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return err
	}
	if countNodes(document.Content, maxYAMLNodes) > maxYAMLNodes {
		return fmt.Errorf("it has more than %d keys and values", maxYAMLNodes)
	}
	err := document.Decode(into)
	if faults, ok := errors.AsType[*yaml.LoadErrors](err); ok {
		return fmt.Errorf("line %d: %s", faults.Errors[0].Mark.Line, faults.Errors[0].Message)
	}
	return err
}

// countNodes counts nodes with all that they contain or refer to. It stops once it is past the limit.
func countNodes(nodes []*yaml.Node, limit int) (count int) {
	for _, node := range nodes {
		count++
		if count > limit {
			break
		}
		if node.Alias != nil {
			node = node.Alias
		}
		count += countNodes(node.Content, limit-count)
	}
	return count
}
