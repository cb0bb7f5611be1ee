package job

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf8"

	bolt "go.etcd.io/bbolt"
)

// Format version 1 remembered a translation by its target and its sentence alone. A store is
// upgraded in two steps of one transaction each. Opening it adds the buckets of version 2. The
// next run, which knows what is served, works out the old translations' sources and moves them there.
const (
	version1        = "1"
	oldMemoryBucket = "memory" // sentence key with no source → run id, then the translation

	// unknownSettings equals no job's, so an output that has them is made again.
	unknownSettings = "unknown"
)

func isValidOldEntry(key, value []byte) bool {
	return len(key) == sentenceKeyBytes && len(value) >= 8 && utf8.Valid(value[8:])
}

// An upgrade says what is known of the sources of a store's old translations.
type upgrade struct {
	// routes has the outputs to upgrade. A route is nil if the input's language cannot be told.
	routes map[fileKey]*route
	// isLast is false if some outputs must wait until their target is served.
	isLast bool
	// common, unless it is nil, stands for the route of the translations that no current output uses.
	common *route
}

// upgradeMemory does the second step for the targets that are served, unless it has been done.
func (s *syncer) upgradeMemory(ctx context.Context) error {
	s.outputMu.Lock()
	defer s.outputMu.Unlock()
	keys, needed, err := s.store.oldFiles()
	if err != nil || !needed || !slices.ContainsFunc(s.spec.Targets, s.router.serves) {
		return err
	}

	u := upgrade{routes: make(map[fileKey]*route), isLast: true, common: s.commonRoute()}
	for _, key := range keys {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case !slices.Contains(s.spec.Targets, key.target):
			u.routes[key] = u.common
		case !s.router.serves(key.target):
			u.isLast = false
		default:
			u.routes[key] = s.routeOf(ctx, key)
		}
	}
	if err := ctx.Err(); err != nil { // A read that it cut short has told nothing.
		return err
	}
	return s.store.db.update(u.apply)
}

// routeOf returns the route of an output, or nil if its input's language cannot be told.
func (s *syncer) routeOf(ctx context.Context, key fileKey) *route {
	if source := s.router.fixedSource(key.target); source != "" {
		return s.router.between(source, key.target)
	}
	out := &output{key: key}
	var err error
	out.source, err = s.read(ctx, key.name)
	if err != nil || out.source.isCopied() || s.parse(out) != nil { // The run reports any error when it comes to the file.
		return nil
	}
	return out.route
}

// commonRoute returns the source that all served targets have, with all their models, or nil if there is none.
func (s *syncer) commonRoute() *route {
	common := origin{Settings: unknownSettings}
	for _, target := range s.spec.Targets {
		if !s.router.serves(target) {
			continue
		}
		source := s.router.fixedSource(target)
		o := s.router.between(source, target).origin
		if source == "" || common.Source != "" && common.Source != o.Source {
			return nil
		}
		common.Source = o.Source
		common.Models = slices.Compact(slices.Sorted(slices.Values(append(common.Models, o.Models...))))
	}
	return &route{origin: common}
}

// oldFiles reports whether the store has old translations, and lists the outputs that use them.
func (s store) oldFiles() (keys []fileKey, needed bool, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		needed = bucket(tx, oldMemoryBucket) != nil
		if !needed {
			return nil
		}
		return bucket(tx, filesBucket).ForEach(func(key, data []byte) error {
			var r outputRecord
			err := decodeJSON(data, &r)
			if r.Origin.Settings == "" {
				keys = append(keys, parseFileKey(key))
			}
			return err
		})
	})
	return keys, needed, err
}

// apply gives each old translation the source of the files that use it. If those differ in their
// language, it may be right for only one of them, so it is dropped.
func (u upgrade) apply(tx *bolt.Tx) error {
	routes := u.routesOfSentences(tx)
	for key := range u.routes {
		if err := u.upgradeFile(tx, key); err != nil {
			return err
		}
	}

	var entries []memoryEntry
	err := bucket(tx, oldMemoryBucket).ForEach(func(key, value []byte) error {
		route := routes[sentenceKey(key)]
		if route == nil && u.isLast {
			route = u.common
		}
		if route != nil {
			o := route.origin
			entries = append(entries, memoryEntry{
				key: sentenceKey(key).withSource(o.Source), Run: binary.BigEndian.Uint64(value), Models: o.Models, Text: string(value[8:]),
			})
		}
		return nil
	})
	err = errors.Join(err, putEntries(tx, entries, false))
	if err != nil || !u.isLast {
		return err
	}
	return tx.DeleteBucket([]byte(oldMemoryBucket))
}

// routesOfSentences returns, by old key, the route that all files with a sentence have, or nil.
func (u upgrade) routesOfSentences(tx *bolt.Tx) map[sentenceKey]*route {
	routes := make(map[sentenceKey]*route)
	for file, route := range u.routes {
		for key := range slices.Chunk(bucket(tx, usesBucket).Get(file.bytes()), sentenceKeyBytes) {
			if other, seen := routes[sentenceKey(key)]; seen && other != route {
				routes[sentenceKey(key)] = nil
			} else {
				routes[sentenceKey(key)] = route
			}
		}
	}
	return routes
}

// upgradeFile gives an output's record its source, and its sentences their new keys. The output
// is made again, since the release that wrote it knew fewer formats, and less of each.
func (u upgrade) upgradeFile(tx *bolt.Tx, file fileKey) error {
	files, uses := bucket(tx, filesBucket), bucket(tx, usesBucket)
	var record outputRecord
	if err := decodeJSON(files.Get(file.bytes()), &record); err != nil {
		return err
	}
	record.Origin = origin{Settings: unknownSettings}
	if route := u.routes[file]; route != nil {
		record.Origin.Source = route.origin.Source
	}

	var keys []byte
	for old := range slices.Chunk(uses.Get(file.bytes()), sentenceKeyBytes) {
		key := sentenceKey(old).withSource(record.Origin.Source)
		keys = append(keys, key[:]...)
	}
	return errors.Join(putJSON(files, file.bytes(), record), uses.Put(file.bytes(), keys))
}
