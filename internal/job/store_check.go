package job

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"slices"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// These are signs of damage.
var (
	errBadHeader        = errors.New("its header is not valid")
	errUnreadablePage   = errors.New("a page cannot be read")
	errUnreadableRecord = errors.New("a record cannot be read")
)

// A pageHeader starts each page of a bbolt file.
type pageHeader struct {
	ID           uint64
	Flags, Count uint16
	Overflow     uint32
}

const (
	// metaPages is the number of [metaPage] at the start of a file.
	metaPages = 2
	// freelistFlags are those of the page that lists the free ones.
	freelistFlags = 0x10
)

// A metaPage says where the rest of a bbolt file is. Transactions write the two in turn.
type metaPage struct {
	Header pageHeader
	Meta   struct {
		Magic, Version, PageSize, Flags              uint32
		Root, Sequence, Freelist, Pages, Transaction uint64
	}
	Checksum uint64
}

func readAt(file *os.File, offset uint64, value any) error {
	return binary.Read(io.NewSectionReader(file, int64(offset), int64(binary.Size(value))), binary.NativeEndian, value)
}

func readMetaPage(file *os.File, offset uint64) (page metaPage, ok bool) {
	sum := fnv.New64a()
	ok = readAt(file, offset, &page) == nil && binary.Write(sum, binary.NativeEndian, page.Meta) == nil
	return page, ok && sum.Sum64() == page.Checksum
}

// checkHeader checks a file's length, its meta pages and the start of its list of free pages.
// bbolt makes do with one valid meta page, which would silently undo the last transaction.
func checkHeader(file *os.File) error {
	first, firstOK := readMetaPage(file, 0)
	second, secondOK := readMetaPage(file, uint64(first.Meta.PageSize))
	if !firstOK || !secondOK {
		return errBadHeader
	}
	meta := first.Meta
	if second.Meta.Transaction > meta.Transaction {
		meta = second.Meta
	}

	info, err := file.Stat()
	if err != nil {
		return err
	}
	pageSize := uint64(meta.PageSize)
	if size := meta.Pages * pageSize; uint64(info.Size()) < size {
		return fmt.Errorf("it has %d bytes, and should have at least %d", info.Size(), size)
	}

	var freelist struct {
		Header    pageHeader
		LongCount uint64 // It takes the place of a Count that is all ones.
	}
	err = readAt(file, meta.Freelist*pageSize, &freelist)
	count := uint64(freelist.Header.Count)
	if count == 0xffff {
		count = freelist.LongCount
	}
	if err != nil || freelist.Header.ID != meta.Freelist || freelist.Header.Flags != freelistFlags || count > meta.Pages {
		return errUnreadablePage
	}
	return nil
}

// checkStore reads every page and record. bbolt's own Check cannot be used, since it reads on
// another goroutine, where a memory fault ends the process.
func checkStore(tx *bolt.Tx, file *os.File) error {
	if err := checkPages(tx, file); err != nil || isNew(tx) {
		return err
	}
	version := versionOf(tx)
	if version != "" && version != version1 && version != formatVersion {
		return &stateError{fmt.Sprintf("the job's state %s has format version %.20q, and this Tarry knows only up to %s; use the Tarry that wrote it",
			file.Name(), version, formatVersion)}
	}
	for name, isValid := range recordChecks() {
		b := bucket(tx, name)
		isOptional := name == oldMemoryBucket && version != version1 || slices.Contains(version2Buckets, name) && version == version1
		switch {
		case version == "", b == nil && !isOptional:
			return errors.New("a part of it is missing")
		case b != nil:
			if err := checkBucket(b, isValid); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkPages checks that each page is either free or of a known type, and that the list of free
// pages has nothing else.
func checkPages(tx *bolt.Tx, file *os.File) error {
	stats := tx.DB().Stats()
	free, pages := stats.FreePageN+stats.PendingPageN, int(tx.Size())/tx.DB().Info().PageSize
	branches := make(map[uint64]int) // the number of children, by page
	id := metaPages
	for ; id < pages; id++ {
		page, err := tx.Page(id)
		switch {
		case err != nil:
			return err
		case page.Type == "free":
			free--
		case page.Type == "branch":
			branches[uint64(id)] = page.Count
			id += page.OverflowCount
		case page.Type == "leaf", page.Type == "freelist":
			id += page.OverflowCount
		default:
			return errUnreadablePage
		}
	}
	if id != pages || free != 0 {
		return errUnreadablePage
	}
	return checkBranches(file, branches, uint64(tx.DB().Info().PageSize))
}

// checkBranches checks that the branch pages form trees. bbolt would follow a loop until memory ran out.
func checkBranches(file *os.File, branches map[uint64]int, pageSize uint64) error {
	parents := make(map[uint64]uint64)
	for id, count := range branches {
		children := make([]struct{ Key, Page uint64 }, count)
		if count == 0 || readAt(file, id*pageSize+uint64(binary.Size(pageHeader{})), children) != nil {
			return errUnreadablePage
		}
		for _, child := range children {
			if child.Page < metaPages || parents[child.Page] != 0 {
				return errUnreadablePage
			}
			parents[child.Page] = id
		}
	}
	for id := range branches {
		for depth := 0; id != 0; depth++ {
			if depth > len(branches) {
				return errUnreadablePage
			}
			id = parents[id]
		}
	}
	return nil
}

// checkBucket checks that a bucket's records are valid, in order, and found by their keys.
func checkBucket(b *bolt.Bucket, isValid func(key, value []byte) bool) error {
	var previous []byte
	return b.ForEach(func(key, value []byte) error {
		fits := int64(len(key)+len(value)) < b.Tx().Size()
		if !fits || bytes.Compare(previous, key) >= 0 || b.Get(key) == nil || !isValid(key, value) {
			return errUnreadableRecord
		}
		previous = key
		return nil
	})
}

// recordChecks returns, for each bucket, a function that reports whether a record of it is valid.
func recordChecks() map[string]func(key, value []byte) bool {
	isRun := func(_, value []byte) bool { return proto.Unmarshal(value, new(tarryv1.Run)) == nil }
	return map[string]func(key, value []byte) bool{
		metaBucket: func(key, value []byte) bool {
			if string(key) == lastKey {
				return isRun(key, value)
			}
			return json.Valid(value)
		},
		activeBucket:      isRun,
		historyBucket:     isRun,
		filesBucket:       func(_, value []byte) bool { return json.Valid(value) },
		usesBucket:        func(_, value []byte) bool { return len(value)%sentenceKeyBytes == 0 },
		memoryBucket:      hasValidChecksum,
		correctionsBucket: hasValidChecksum,
		editsBucket:       hasValidChecksum,
		blobsBucket:       hasValidChecksum,
		oldMemoryBucket:   isValidOldEntry,
	}
}
