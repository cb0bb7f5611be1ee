package deepl

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/web/internal/transport"
)

const (
	// maxGlossaries bounds an owner's glossaries. It is DeepL's limit, which Weblate counts on.
	maxGlossaries = 1000
	// statusQuotaExceeded is DeepL's status for a limit that waiting does not lift.
	statusQuotaExceeded = 456
)

var errNoGlossary = transport.Errorf(http.StatusNotFound, "there is no such glossary")

// Glossaries holds each owner's glossaries in memory, and in a folder if it has one. It is safe for concurrent use.
type Glossaries struct {
	files  glossaryFiles
	logger *zap.Logger
	pool   *quota.Pool // is set by Load

	mu      sync.Mutex
	byOwner map[string]map[string]*storedGlossary // and then by ID
	// changing has a lock for each owner, which is held through a change. So a slow merge or write holds up only that owner's other changes.
	changing map[string]*sync.Mutex
}

// A storedGlossary never changes once it is stored. Its exported fields are in its file.
type storedGlossary struct {
	ID           string        `json:"-"`
	Owner        string        `json:"owner"` // the name of an API key, or "" on a server that has none
	Name         string        `json:"name"`
	Created      time.Time     `json:"created"`
	Dictionaries []*dictionary `json:"dictionaries"`

	grant quota.Grant
}

// dictionary returns the one for a pair, or nil.
func (g *storedGlossary) dictionary(languages pair) *dictionary {
	for _, d := range g.Dictionaries {
		if d.pair == languages {
			return d
		}
	}
	return nil
}

// put adds a dictionary, in place of any for the same pair.
func (g *storedGlossary) put(d *dictionary) {
	i := slices.Index(g.Dictionaries, g.dictionary(d.pair))
	if i < 0 {
		g.Dictionaries = append(g.Dictionaries, d)
	} else {
		g.Dictionaries[i] = d
	}
}

func (g *storedGlossary) bytes() int {
	const baseBytes = 512
	bytes := baseBytes + len(g.Name)
	for _, d := range g.Dictionaries {
		bytes += d.bytes()
	}
	return bytes
}

// NewGlossaries returns a store under a folder for state. With none, its glossaries last until the process ends.
func NewGlossaries(stateDir string, logger *zap.Logger) *Glossaries {
	return &Glossaries{
		files: newGlossaryFiles(stateDir), logger: logger,
		byOwner: make(map[string]map[string]*storedGlossary), changing: make(map[string]*sync.Mutex),
	}
}

// Load reads the stored glossaries, and from then on charges all glossaries to a pool. It must come
// before any request. A file that cannot be read is logged and left as it is, so that the others still serve.
func (s *Glossaries) Load(pool *quota.Pool) {
	s.pool = pool
	for g, err := range s.files.readAll() {
		if err != nil {
			s.logger.Error("cannot read a stored glossary", zap.Error(err))
			continue
		}
		g.grant = pool.Share(g.Owner).Force(g.bytes())
		s.publish(g)
	}
}

// Close gives the memory back, and leaves the files. No request may be running.
func (s *Glossaries) Close() {
	for _, own := range s.byOwner {
		for _, g := range own {
			s.forget(g)
		}
	}
}

// get gives the same error for an unknown ID and for another owner's glossary.
func (s *Glossaries) get(owner, id string) (*storedGlossary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.byOwner[owner][strings.ToLower(id)]
	if g == nil {
		return nil, errNoGlossary
	}
	return g, nil
}

// list returns an owner's glossaries, the oldest first.
func (s *Glossaries) list(owner string) []*storedGlossary {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.byOwner[owner]), func(a, b *storedGlossary) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
}

// beginChange waits for an owner's other changes to end. The caller must call end.
func (s *Glossaries) beginChange(owner string) (end func()) {
	s.mu.Lock()
	if s.changing[owner] == nil {
		s.changing[owner] = new(sync.Mutex)
	}
	lock := s.changing[owner]
	s.mu.Unlock()
	lock.Lock()
	return lock.Unlock
}

func (s *Glossaries) create(owner, name string, dictionaries []*dictionary) (*storedGlossary, error) {
	end := s.beginChange(owner)
	defer end()
	if len(s.list(owner)) >= maxGlossaries {
		return nil, transport.Errorf(statusQuotaExceeded, "there are %d glossaries already, which is the limit; delete one", maxGlossaries)
	}
	g := &storedGlossary{ID: uuid.NewString(), Owner: owner, Name: name, Created: time.Now().UTC(), Dictionaries: dictionaries}
	if err := s.save(g, 0); err != nil {
		return nil, err
	}
	if s.files.dir == "" {
		s.logger.Warn("a new glossary will be lost when the server stops; give --state-dir to keep glossaries", zap.String("glossary.id", g.ID))
	}
	return g, nil
}

// edit calls change with a copy of a glossary, and stores that unless anything fails.
func (s *Glossaries) edit(owner, id string, change func(*storedGlossary) error) (*storedGlossary, error) {
	end := s.beginChange(owner)
	defer end()
	old, err := s.get(owner, id)
	if err != nil {
		return nil, err
	}
	g := *old
	g.Dictionaries = slices.Clone(old.Dictionaries)
	if err := change(&g); err != nil {
		return nil, err
	}
	if len(g.Dictionaries) > maxDictionaries {
		return nil, errTooManyDictionaries
	}
	return &g, s.save(&g, old.bytes())
}

// save charges, writes and publishes a glossary, in place of a version of oldBytes. It must run within a change.
func (s *Glossaries) save(g *storedGlossary, oldBytes int) error {
	share := s.pool.Share(g.Owner)
	growth, err := s.reserve(share, g.bytes()-oldBytes)
	if err != nil {
		return err
	}
	err = s.files.write(g)
	share.Release(growth)
	if err != nil {
		return s.notSaved(err)
	}
	share.Release(g.grant)
	g.grant = share.Force(g.bytes())
	s.publish(g)
	return nil
}

// reserve takes more memory for an owner's glossaries. They may have half of its share, which leaves the rest to its downloads.
func (s *Glossaries) reserve(share *quota.Share, bytes int) (quota.Grant, error) {
	if bytes <= 0 {
		return 0, nil
	}
	total, limit := bytes, share.MaxAmount()/2
	for _, g := range s.list(share.Owner()) {
		total += g.bytes()
	}
	if total > limit {
		return 0, transport.Errorf(statusQuotaExceeded, "the glossaries would take %s of memory; the server's --max-memory lets them take %s",
			humanize.IBytes(uint64(total)), humanize.IBytes(uint64(limit)))
	}
	grant, err := share.Take(quota.Patient, bytes)
	if err != nil {
		return 0, transport.Errorf(http.StatusTooManyRequests, "%s", quota.MemoryRefusal(err))
	}
	return grant, nil
}

// notSaved logs the cause, which names the server's files, and returns the error for the client.
func (s *Glossaries) notSaved(cause error) error {
	s.logger.Error("cannot store a glossary; --state-dir must name a folder that the server may write", zap.Error(cause))
	return transport.Errorf(http.StatusInternalServerError, "the server cannot write to its --state-dir, so nothing has changed; its log says why")
}

func (s *Glossaries) delete(owner, id string) error {
	end := s.beginChange(owner)
	defer end()
	g, err := s.get(owner, id)
	if err != nil {
		return err
	}
	if err := s.files.remove(g.ID); err != nil {
		return s.notSaved(err)
	}
	s.forget(g)
	return nil
}

func (s *Glossaries) publish(g *storedGlossary) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byOwner[g.Owner] == nil {
		s.byOwner[g.Owner] = make(map[string]*storedGlossary)
	}
	s.byOwner[g.Owner][g.ID] = g
}

func (s *Glossaries) forget(g *storedGlossary) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byOwner[g.Owner], g.ID)
	s.pool.Share(g.Owner).Release(g.grant)
}
