package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"golang.org/x/time/rate"
)

// DefaultName is the name of a fleet that is given none.
const DefaultName = "default"

const (
	// beat is how often a worker shows that it lives, and so how late it may hear of a cancel.
	beat = 250 * time.Millisecond
	// askTimeout bounds one question to the broker or to a peer. Each is asked again.
	askTimeout = 2 * time.Second
	// envelopeBytes is the part of the broker's largest message that is kept from sentences.
	envelopeBytes = 1 << 10
	// complaintPause keeps a broker's outage from flooding the log.
	complaintPause = 10 * time.Second
)

var validName = regexp.MustCompile(`^[\w-]{1,64}$`)

// CheckName returns an error if a fleet cannot have the name.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("a fleet's name is up to 64 letters, digits, dashes and underscores, not %q", name)
	}
	return nil
}

// A link is a process's way to one fleet, and names everything that the fleet has at the broker.
type link struct {
	conn       *nats.Conn
	js         jetstream.JetStream
	fleet      string
	log        *zap.Logger
	complaints rate.Sometimes
}

func newLink(conn *nats.Conn, fleet string, log *zap.Logger) (*link, error) {
	if conn == nil {
		return nil, errors.New("fleet: no connection")
	}
	fleet = cmp.Or(fleet, DefaultName)
	if err := CheckName(fleet); err != nil {
		return nil, err
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(askTimeout))
	return &link{
		conn: conn, js: js, fleet: fleet, log: cmp.Or(log, zap.NewNop()),
		complaints: rate.Sometimes{Interval: complaintPause},
	}, err
}

func (l *link) stream() string { return "TARRY_" + l.fleet }

func (l *link) subject(rest string) string { return "tarry." + l.fleet + "." + rest }

func (l *link) presenceSubject() string { return l.subject("presence") }

func (l *link) offerSubject(id string) string { return l.subject("offer." + id) }

func (l *link) reportSubject(dispatcher string) string { return l.subject("report." + dispatcher) }

func (l *link) echoSubject(dispatcher string) string { return l.subject("echo." + dispatcher) }

func (l *link) workSubject(q queue) string {
	return l.subject("work." + q.kind + "." + string(q.class))
}

// A class says which of an engine's slots a batch may use.
type class string

const (
	classUrgent   class = "urgent"   // any slot
	classReserved class = "reserved" // a reserved slot
	classOther    class = "other"    // an ordinary slot
)

// patience returns the patience under which a worker queues a batch of the class for its own
// engine, so that the batch gets a slot of the sort that it was counted against.
func (c class) patience() int32 {
	switch c {
	case classUrgent:
		return -1
	case classReserved:
		return 0
	default:
		return math.MaxInt32
	}
}

// A queue is the batches of one class for one kind of engine. It has a subject and a consumer.
type queue struct {
	kind  string
	class class
}

func (q queue) consumer() string { return q.kind + "-" + string(q.class) }

// payloadBytes is how much one message can carry.
func (l *link) payloadBytes() int { return int(l.conn.MaxPayload()) - envelopeBytes }

func (l *link) ask(ctx context.Context, subject string, question []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	answer, err := l.conn.RequestWithContext(ctx, subject, question)
	if err != nil {
		return nil, err
	}
	return answer.Data, nil
}

// complain logs a failure that will be tried again, unless ctx's end was its cause.
func (l *link) complain(ctx context.Context, what string, err error) {
	if ctx.Err() == nil {
		l.complaints.Do(func() { l.log.Warn(what, zap.Error(err)) })
	}
}

// rest waits for one beat, or until ctx ends.
func rest(ctx context.Context) {
	select {
	case <-time.After(beat):
	case <-ctx.Done():
	}
}
