package builtin

import (
	"encoding/json"
	"os"
	"path/filepath"
)

const recordFile = "source.json"

// A record says what a folder in the native part of the cache was made from. That part's
// name holds the version of its format.
type record struct {
	Name     string `json:"name"`
	Revision string `json:"revision"`
	// Bytes is the size of the model's files. It shows a copy of the cache that was cut short.
	Bytes int64 `json:"bytes,omitempty"`
	// Unsupported, unless empty, says why the folder holds no model. It spares later starts
	// from asking the hub again.
	Unsupported string `json:"unsupported,omitempty"`
}

func readRecord(dir string) (record, error) {
	content, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err != nil {
		return record{}, err
	}
	var r record
	err = json.Unmarshal(content, &r)
	return r, err
}

func (r record) write(dir string) error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, recordFile), content, 0o644)
}
