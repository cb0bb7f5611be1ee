package job

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
)

// formatVersion is that of the stores that this program writes. A change of the format
// must come with a migration from every version that was released.
const formatVersion = "2"

// The buckets. Numbers are 8 bytes, big-endian.
const (
	metaBucket    = "meta"         // versionKey, stateKey and outputsKey as JSON, and lastKey as a tarry.v1.Run
	activeBucket  = "active"       // run id → tarry.v1.Run; its sequence is the latest id
	historyBucket = "history"      // order of ending → tarry.v1.Run
	filesBucket   = "files"        // target, NUL, path below the input → outputRecord as JSON
	usesBucket    = "uses"         // the same key → the file's sentence keys, end to end
	memoryBucket  = "translations" // sentence key → CRC-32, then a memoryEntry as JSON

	correctionsBucket = "corrections" // a correction's key → CRC-32, then the correction as JSON
	editsBucket       = "edits"       // a key of filesBucket, or a renameKey → CRC-32, then fileEdits as JSON
	blobsBucket       = "blobs"       // SHA-256 in hex → CRC-32, then the content in S2

	versionKey = "version"
	stateKey   = "state"
	outputsKey = "outputs" // the output folders that are below the input, as paths from it
	lastKey    = "last"
)

// These are the buckets that every store has, by the format version that brought them.
var (
	version1Buckets = []string{metaBucket, activeBucket, historyBucket, filesBucket, usesBucket}
	version2Buckets = []string{memoryBucket, correctionsBucket, editsBucket, blobsBucket}
)

// A store is what one job keeps on disk. It is safe for concurrent use.
type store struct{ db *database }

// A scheduleState is what a job's schedules need across restarts.
type scheduleState struct {
	Paused bool `json:"paused"`
	// Anchor is when a server first ran the schedules. Intervals count from it.
	Anchor time.Time `json:"anchor"`
	// HandledUntil is the time up to which every trigger has been dealt with.
	HandledUntil time.Time `json:"followed"`
}

// openStore checks a store before it writes to it. It returns a [*stateError] for one that is
// damaged or too new.
func openStore(path string) (store, error) {
	db, err := openDatabase(path)
	if err != nil {
		return store{}, err
	}
	if err := db.update(initStore); err != nil {
		return store{}, errors.Join(err, db.close())
	}
	return store{db}, nil
}

// initStore gives a new or an older store the current format, and ends abandoned runs.
func initStore(tx *bolt.Tx) error {
	for _, name := range slices.Concat(version1Buckets, version2Buckets) {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	if err := bucket(tx, metaBucket).Put([]byte(versionKey), []byte(formatVersion)); err != nil {
		return err
	}
	return endAbandonedRuns(tx)
}

// isNew reports whether nothing has ever been stored. bbolt starts a file at transaction 1.
func isNew(tx *bolt.Tx) bool { return tx.ID() <= 1 }

// versionOf returns a store's format version, or "" if it has none.
func versionOf(tx *bolt.Tx) string {
	if meta := bucket(tx, metaBucket); meta != nil {
		return string(meta.Get([]byte(versionKey)))
	}
	return ""
}

func bucket(tx *bolt.Tx, name string) *bolt.Bucket { return tx.Bucket([]byte(name)) }

func encodeUint64(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// getJSON leaves value as it is if the key is absent.
func (s store) getJSON(bucketName string, key []byte, value any) error {
	return s.db.view(func(tx *bolt.Tx) error {
		if data := bucket(tx, bucketName).Get(key); data != nil {
			return decodeJSON(data, value)
		}
		return nil
	})
}

func decodeJSON(data []byte, value any) error {
	if json.Unmarshal(data, value) != nil {
		return errUnreadableRecord
	}
	return nil
}

func putJSON(b *bolt.Bucket, key []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return b.Put(key, data)
}

// checksum covers a record's key and data. bbolt has none of its own for data, and a damaged
// translation would otherwise reach the output.
func checksum(key, data []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, data))
}

func withChecksum(key, data []byte) []byte { return append(checksum(key, data), data...) }

func hasValidChecksum(key, value []byte) bool {
	return len(value) >= crc32.Size && bytes.Equal(value[:crc32.Size], checksum(key, value[crc32.Size:]))
}

// getChecked reads what putChecked has stored. It leaves value as it is if the key is absent.
func getChecked(b *bolt.Bucket, key []byte, value any) (found bool, err error) {
	stored := b.Get(key)
	if stored == nil {
		return false, nil
	}
	if !hasValidChecksum(key, stored) {
		return false, errUnreadableRecord
	}
	return true, decodeJSON(stored[crc32.Size:], value)
}

// putChecked stores a value as JSON, with a checksum.
func putChecked(b *bolt.Bucket, key []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return b.Put(key, withChecksum(key, data))
}

func (s store) state() (st scheduleState, err error) {
	err = s.getJSON(metaBucket, []byte(stateKey), &st)
	return st, err
}

func (s store) saveState(st scheduleState) error {
	return s.db.update(func(tx *bolt.Tx) error { return putJSON(bucket(tx, metaBucket), []byte(stateKey), st) })
}
