package quota

import (
	"context"
	"errors"
	"runtime"
	"time"
)

// Anonymous is the owner of what is held for callers with no valid API key, on a server that has
// keys. No key can have this name.
const Anonymous = "(anonymous)"

const (
	// CallBytes is the charge for an open call or stream. It covers goroutines, what gRPC buffers in
	// each direction, and a message of up to SmallMessageBytes.
	CallBytes = 128 << 10
	// SmallMessageBytes is the size beyond which a message needs a charge of its own.
	SmallMessageBytes = 32 << 10
	// MaxListItems bounds the items of a message's lists, each of which takes memory however short it is.
	// A small message cannot have more.
	MaxListItems = SmallMessageBytes / 2
	// LongTextBytes is the length beyond which a text is parsed through [Resources.Parse]. So much
	// takes about a quarter of a millisecond.
	LongTextBytes = 4 << 10

	connBytes = 64 << 10
	// idleConnBytes also covers a request for the status, or the start of one that has not shown its key.
	idleConnBytes = 96 << 10
	// parsedHeaderBytes is the most that an HTTP header takes once it is parsed.
	parsedHeaderBytes = 1 << 20
	// idleConnGrace is time enough for a handshake on most links. More would slow the draining of a flood, which new clients wait behind.
	idleConnGrace = 500 * time.Millisecond

	maxDownloadBytes = 256 << 20
)

// MinBytes is the least memory that a server can work with.
const MinBytes = 16 << 20

// Resources are what the ports of one server share.
type Resources struct {
	// Memory counts, in bytes, calls, messages, parsed texts, waiting sentences and replies.
	Memory *Pool
	// Downloads counts, in bytes, the translated files and the glossaries that are kept. They stay long
	// after their requests, and would otherwise use up the share of an owner that has no work running.
	Downloads *Pool

	parsers     *Pool // one for each core
	idleConns   *evictor
	longHeaders *evictor
}

// A Provider is a connection to a server in the same process.
type Provider interface{ Resources() *Resources }

// New divides so many bytes: half for the common part of Memory, a quarter for its reserves, an
// eighth for downloads, and an eighth for connections that nobody is charged for.
func New(bytes int) *Resources {
	connections := bytes / 8
	headers := connections / 4
	return &Resources{
		Memory:      NewPool(bytes / 2),
		Downloads:   newPool(min(bytes/8, maxDownloadBytes), 0),
		parsers:     newPool(runtime.GOMAXPROCS(0), 1),
		idleConns:   newEvictor(max(min((connections-headers)/idleConnBytes, maxOpenFiles()/4), 1), idleConnGrace),
		longHeaders: newEvictor(max(headers/parsedHeaderBytes, 4), 0),
	}
}

// Held returns the bytes that are taken from Memory and Downloads.
func (r *Resources) Held() int { return r.Memory.Used() + r.Downloads.Used() }

// Parse waits for the owner's turn at a core, takes the memory that parse needs, and calls it. A
// thousand texts at once would hold the memory of all, and leave an urgent one a thousandth of the
// processors. Parse fails with ctx's error, or as [Share.Take] does.
func (r *Resources) Parse(ctx context.Context, owner string, class Class, bytes int, parse func()) error {
	parsers := r.parsers.Share(owner)
	turn, err := parsers.Wait(ctx, class, 1)
	if err != nil {
		return err
	}
	defer parsers.Release(turn)

	memory := r.Memory.Share(owner)
	scratch, err := memory.Take(class, bytes)
	if err != nil {
		return err
	}
	defer memory.Release(scratch)
	parse()
	return nil
}

// MemoryRefusal tells a client why [Resources.Memory] has refused it for now.
func MemoryRefusal(err error) string {
	if errors.Is(err, ErrShareFull) {
		return "this client's share of the server's memory is full"
	}
	return "the server's memory is full"
}
