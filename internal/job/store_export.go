package job

import (
	"bytes"
	"strings"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A page of an export ends with the record that takes it past pageBytes, or at pageRecords.
const (
	pageBytes   = 1 << 20
	pageRecords = 10_000
)

// A pageStart is where a page of an export starts: at a key of the corrections, or of the models' translations.
type pageStart struct {
	bucket string
	key    []byte
}

// exportPage returns a page, and the start of the next. That has no bucket if there is none.
func (s store) exportPage(start pageStart) (page *tarryv1.ExportMemoryResponse, next pageStart, err error) {
	page = new(tarryv1.ExportMemoryResponse)
	err = s.db.view(func(tx *bolt.Tx) error {
		size, records := 0, 0
		cursor := bucket(tx, start.bucket).Cursor()
		for key, _ := cursor.Seek(start.key); key != nil; key, _ = cursor.Next() {
			if size > pageBytes || records == pageRecords {
				next = pageStart{start.bucket, bytes.Clone(key)}
				return nil
			}
			unit, err := exportedUnit(tx, start.bucket, sentenceKey(key))
			switch {
			case err != nil:
				return err
			case unit == nil:
			case unit.GetSentence() == "":
				page.WithoutSentence++
			default:
				page.Units = append(page.Units, unit)
			}
			size, records = size+proto.Size(unit), records+1
		}

		if start.bucket == correctionsBucket {
			next.bucket = memoryBucket
		} else if old := bucket(tx, oldMemoryBucket); old != nil {
			page.WithoutSentence += uint32(old.Stats().KeyN)
		}
		return nil
	})
	return page, next, err
}

// exportedUnit returns nil for a model's translation that has been corrected, or is incomplete.
func exportedUnit(tx *bolt.Tx, bucketName string, key sentenceKey) (*tarryv1.MemoryUnit, error) {
	corrections := bucket(tx, correctionsBucket)
	if bucketName == correctionsBucket {
		var c correction
		_, err := getChecked(corrections, key[:], &c)
		return unitOf(c, ""), err
	}
	m, _, err := getEntry(tx, key)
	c := correction{Source: m.Source, Target: m.Target, Sentence: m.Sentence, Text: m.Text}
	correctionKey := c.key()
	if m.isUntranslated() || corrections.Get(correctionKey[:]) != nil {
		return nil, err
	}
	return unitOf(c, m.modelName()), err
}

func unitOf(c correction, model string) *tarryv1.MemoryUnit {
	return &tarryv1.MemoryUnit{Source: c.Source, Target: c.Target, Sentence: c.Sentence, Translation: c.Text, Model: model, Digest: digestOf(c.Text)}
}

// modelName is never empty, since in an export that would stand for a correction.
func (m memoryEntry) modelName() string {
	if name := strings.Join(m.Models, " or "); name != "" {
		return name
	}
	return "none"
}
