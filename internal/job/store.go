package job

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// formatVersion is that of the stores that this program writes. A change of the format
// must come with a migration from every version that was released.
const formatVersion = "1"

// The buckets. Numbers are 8 bytes, big-endian.
const (
	metaBucket    = "meta"    // versionKey, stateKey and outputsKey as JSON, and lastKey as a tarry.v1.Run
	activeBucket  = "active"  // run id → tarry.v1.Run; its sequence is the latest id
	historyBucket = "history" // order of ending → tarry.v1.Run
	filesBucket   = "files"   // target, NUL, path below the input → outputRecord as JSON
	usesBucket    = "uses"    // the same key → the file's sentence keys, end to end
	memoryBucket  = "memory"  // sentence key → run id, then the translation

	versionKey = "version"
	stateKey   = "state"
	outputsKey = "outputs" // the output folders that are below the input, as paths from it
	lastKey    = "last"
)

// lockWait is how long to wait for the store's lock. It outlasts a command that only reads the store.
const lockWait = 300 * time.Millisecond

// ErrHeld means that another process holds a job's state.
var ErrHeld = errors.New("another process holds the job's state")

// A store is what one job keeps on disk. It is safe for concurrent use.
type store struct{ db *bolt.DB }

// A scheduleState is what a job's schedules need across restarts.
type scheduleState struct {
	Paused bool `json:"paused"`
	// Anchor is when a server first ran the schedules. Intervals count from it.
	Anchor time.Time `json:"anchor"`
	// HandledUntil is the time up to which every trigger has been dealt with.
	HandledUntil time.Time `json:"followed"`
}

func openStore(path string) (store, error) {
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: lockWait})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return store{}, ErrHeld
	}
	if err != nil {
		return store{}, fmt.Errorf("opening %s: %w", path, err)
	}
	if err := db.Update(initBuckets); err != nil {
		return store{}, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Close())
	}
	return store{db}, nil
}

// initBuckets sets up a new store. In an existing one it checks the version, and ends abandoned runs.
func initBuckets(tx *bolt.Tx) error {
	if meta := bucket(tx, metaBucket); meta != nil {
		if version := string(meta.Get([]byte(versionKey))); version != formatVersion {
			return fmt.Errorf("it has format version %q, and this Tarry knows only %s; use the Tarry that wrote it", version, formatVersion)
		}
		return endAbandonedRuns(tx)
	}
	for _, name := range []string{metaBucket, activeBucket, historyBucket, filesBucket, usesBucket, memoryBucket} {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	return bucket(tx, metaBucket).Put([]byte(versionKey), []byte(formatVersion))
}

func bucket(tx *bolt.Tx, name string) *bolt.Bucket { return tx.Bucket([]byte(name)) }

func encodeUint64(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// getJSON leaves value as it is if the key is absent.
func (s store) getJSON(bucketName string, key []byte, value any) error {
	return s.db.View(func(tx *bolt.Tx) error {
		if data := bucket(tx, bucketName).Get(key); data != nil {
			return json.Unmarshal(data, value)
		}
		return nil
	})
}

func putJSON(b *bolt.Bucket, key []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return b.Put(key, data)
}

func (s store) state() (st scheduleState, err error) {
	err = s.getJSON(metaBucket, []byte(stateKey), &st)
	return st, err
}

func (s store) saveState(st scheduleState) error {
	return s.db.Update(func(tx *bolt.Tx) error { return putJSON(bucket(tx, metaBucket), []byte(stateKey), st) })
}
