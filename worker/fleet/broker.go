package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"golang.org/x/time/rate"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/tarry/tarry/internal/panics"
)

// DefaultName is the name of a fleet that is given none.
const DefaultName = "default"

const (
	// heartbeat is how often a worker shows that it is alive, and so how late it may learn of a cancel.
	heartbeat = 250 * time.Millisecond
	// requestTimeout bounds one request to the broker or to a peer. One that fails is tried again.
	requestTimeout = 2 * time.Second
	// envelopeBytes is the part of the broker's largest message that sentences may not use.
	envelopeBytes = 1 << 10
	// These bound what waits for one subscription's handler. The rest is dropped, and its sender repeats it.
	maxPendingMessages = maxWorkers
	maxPendingBytes    = 16 << 20
	// warningInterval keeps a broker's outage from flooding the log.
	warningInterval = 10 * time.Second
)

var validName = regexp.MustCompile(`^[\w-]{1,64}$`)

// CheckName returns an error if a fleet cannot have the name.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("a fleet's name is up to 64 letters, digits, dashes and underscores, not %q", name)
	}
	return nil
}

// A brokerClient is a connection to the broker for one fleet. It names the fleet's stream and subjects.
type brokerClient struct {
	conn     *nats.Conn
	js       jetstream.JetStream
	fleet    string
	log      *zap.Logger
	warnings rate.Sometimes
}

func newBrokerClient(conn *nats.Conn, fleet string, log *zap.Logger) (*brokerClient, error) {
	if conn == nil {
		return nil, errors.New("fleet: no connection")
	}
	fleet = cmp.Or(fleet, DefaultName)
	if err := CheckName(fleet); err != nil {
		return nil, err
	}
	// The timeout bounds each call whose context has no deadline.
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	return &brokerClient{
		conn: conn, js: js, fleet: fleet, log: cmp.Or(log, zap.NewNop()),
		warnings: rate.Sometimes{Interval: warningInterval},
	}, err
}

func (b *brokerClient) streamName() string { return "TARRY_" + b.fleet }

func (b *brokerClient) subject(suffix string) string { return "tarry." + b.fleet + "." + suffix }

func (b *brokerClient) presenceSubject() string { return b.subject("presence") }

func (b *brokerClient) offerSubject(id string) string { return b.subject("offer." + id) }

func (b *brokerClient) fetchSubject(id string) string { return b.subject("fetch." + id) }

func (b *brokerClient) reportSubject(dispatcher string) string {
	return b.subject("report." + dispatcher)
}

func (b *brokerClient) echoSubject(dispatcher string) string { return b.subject("echo." + dispatcher) }

func (b *brokerClient) workSubject(q queue) string {
	return b.subject("work." + q.kind + "." + string(q.class))
}

// payloadBytes returns how much one message can carry.
func (b *brokerClient) payloadBytes() int { return int(b.conn.MaxPayload()) - envelopeBytes }

// countFitting returns how many of the messages fit a repeated field of the given size.
func countFitting[M proto.Message](messages []M, bytes int) int {
	for i, m := range messages {
		bytes -= 1 + protowire.SizeBytes(proto.Size(m))
		if bytes < 0 {
			return i
		}
	}
	return len(messages)
}

// subscribe has handle called with each message of the subject, one at a time. A panic there costs only that message.
func (b *brokerClient) subscribe(subject string, handle nats.MsgHandler) (*nats.Subscription, error) {
	s, err := b.conn.Subscribe(subject, func(msg *nats.Msg) {
		defer panics.Recover(b.log, nil)
		handle(msg)
	})
	if err != nil {
		return nil, err
	}
	// It fails only once the connection has closed.
	return s, s.SetPendingLimits(maxPendingMessages, max(maxPendingBytes, int(b.conn.MaxPayload())))
}

// request sends a message, which may be nil, and decodes the answer into reply.
func (b *brokerClient) request(ctx context.Context, subject string, message, reply proto.Message) error {
	data, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := b.conn.RequestWithContext(ctx, subject, data)
	if err != nil {
		return err
	}
	return proto.Unmarshal(answer.Data, reply)
}

// warnThrottled logs a failure that will be tried again. It logs at most one in each warningInterval,
// and none once ctx has ended.
func (b *brokerClient) warnThrottled(ctx context.Context, what string, err error) {
	if ctx.Err() == nil {
		b.warnings.Do(func() { b.log.Warn(what, zap.Error(err)) })
	}
}

// sleepHeartbeat waits for one heartbeat, or until ctx ends. It reports whether ctx is still live.
func sleepHeartbeat(ctx context.Context) bool {
	select {
	case <-time.After(heartbeat):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
