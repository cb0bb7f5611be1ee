package job

import (
	"errors"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"
)

// A fileKey names one output file.
type fileKey struct {
	target string
	name   string // slash-separated, below the input
}

func (k fileKey) bytes() []byte { return []byte(k.target + "\x00" + k.name) }

func parseFileKey(key []byte) fileKey {
	target, name, _ := strings.Cut(string(key), "\x00")
	return fileKey{target, name}
}

// An outputRecord is what the job knows of an output file. The zero value means that it wrote none.
type outputRecord struct {
	Run    uint64      `json:"run"`
	Input  fingerprint `json:"input"`
	Output fingerprint `json:"output"`
	// Origin is zero in a record of format version 1 that has not been upgraded yet.
	Origin   origin       `json:"origin,omitzero"`
	Warnings fileWarnings `json:"warnings,omitzero"`
	Baseline baselineRef  `json:"baseline,omitzero"`
	// Outdated says that one of its sentences may have gained, changed or lost a correction.
	Outdated bool `json:"outdated,omitempty"`
	// Equivalent is set if someone else saved the file. It is the hash of the job's own text with
	// the same sentences. While the job would write that, the file keeps its line ends and wrapping.
	Equivalent string `json:"equivalent,omitempty"`

	// Pending is set from just before the file is replaced until just after. Meanwhile the
	// file is the job's if its hash is either Output's or Replaces.
	Pending          bool        `json:"pending,omitempty"`
	Replaces         string      `json:"replaces,omitempty"`
	ReplacedBaseline baselineRef `json:"replacedBaseline,omitzero"`
}

// owns reports whether a file is as the job left it, or is missing.
func (r outputRecord) owns(file fingerprint) bool {
	return file.Hash == "" || file.Hash == r.Output.Hash || r.Pending && file.Hash == r.Replaces
}

// baselines returns those that the file may have been made from, the newer first.
func (r outputRecord) baselines() []baselineRef {
	if r.ReplacedBaseline == (baselineRef{}) {
		return []baselineRef{r.Baseline}
	}
	return []baselineRef{r.Baseline, r.ReplacedBaseline}
}

func (s store) record(key fileKey) (r outputRecord, err error) {
	err = s.getJSON(filesBucket, key.bytes(), &r)
	return r, err
}

// files lists the output files that have records.
func (s store) files() (keys []fileKey, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		return bucket(tx, filesBucket).ForEach(func(key, _ []byte) error {
			keys = append(keys, parseFileKey(key))
			return nil
		})
	})
	return keys, err
}

// save stores translations and the outputs' records, all or none. overwrite is as for putEntries.
func (s store) save(entries []memoryEntry, overwrite bool, outputs []*output) error {
	if len(entries)+len(outputs) == 0 {
		return nil
	}
	return s.db.update(func(tx *bolt.Tx) error {
		err := putEntries(tx, entries, overwrite)
		for _, out := range outputs {
			err = errors.Join(err, putJSON(bucket(tx, filesBucket), out.key.bytes(), out.record))
			if out.record.Pending {
				err = errors.Join(err, bucket(tx, usesBucket).Put(out.key.bytes(), out.sentenceKeys), putBlobs(tx, out.blobs))
			}
		}
		return err
	})
}

// deleteRecords deletes the records of output files. Their edits stay, in case the inputs come back.
func (s store) deleteRecords(keys []fileKey) error {
	if len(keys) == 0 {
		return nil
	}
	return s.db.update(func(tx *bolt.Tx) (err error) {
		for _, key := range keys {
			err = errors.Join(err, keepEditsForRename(tx, key), bucket(tx, filesBucket).Delete(key.bytes()), bucket(tx, usesBucket).Delete(key.bytes()))
		}
		return err
	})
}

// addOutputFolders adds to the folders that the job has ever written to, and returns them all.
func (s store) addOutputFolders(folders []string) (all []string, err error) {
	if err := s.getJSON(metaBucket, []byte(outputsKey), &all); err != nil {
		return nil, err
	}
	known := len(all)
	all = slices.Compact(slices.Sorted(slices.Values(append(all, folders...))))
	if len(all) == known {
		return all, nil
	}
	return all, s.db.update(func(tx *bolt.Tx) error { return putJSON(bucket(tx, metaBucket), []byte(outputsKey), all) })
}
