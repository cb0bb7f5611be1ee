//go:build linux

package trials

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A server is tarry serve, and a well-behaved client of it.
type server struct {
	*process
	*client.Client
	harness *harness
	// reconnects counts the steps that reconnecting has repeated.
	reconnects int
}

// serve starts a server on free ports. The launcher is the path of tarry, after any
// command that is to run it.
func (h *harness) serve(launcher []string, flags ...string) *server {
	h.tb.Helper()
	command := slices.Concat(launcher, []string{"serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0"}, flags)
	p, err := h.start("server", "serving", command...)
	h.must(err)
	s := &server{process: p, harness: h}
	conn, err := s.dial(client.WithAPIKey(personKey)) // A server without keys ignores it.
	h.must(err)
	h.tb.Cleanup(func() { conn.Close() })
	s.Client = client.New(conn)
	return s
}

func (h *harness) startWorker(tarry, brokers, name string, flags ...string) (*process, error) {
	return h.start(name, "working", append([]string{tarry, "worker", "--nats", brokers, "--name", name}, flags...)...)
}

func (s *server) dial(options ...grpc.DialOption) (*grpc.ClientConn, error) {
	options = append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))
	return grpc.NewClient("passthrough:///"+s.readyLine.Address, options...)
}

// smallWindow keeps gRPC from reading much on behalf of a client that does not.
func smallWindow() grpc.DialOption { return grpc.WithStaticStreamWindowSize(64 << 10) }

func (s *server) status() (*tarryv1.GetStatusResponse, error) {
	ctx, cancel := context.WithTimeout(s.harness.ctx, waitTimeout)
	defer cancel()
	return s.Status(ctx)
}

// await waits until check finds nothing wrong with the server's status.
func (s *server) await(check func(*tarryv1.GetStatusResponse) error) error {
	return eventually(s.harness.ctx, func() error {
		status, err := s.status()
		if err != nil {
			return err
		}
		return check(status)
	})
}

// awaitWorkers waits until the server lists n engines, and all are live.
func (s *server) awaitWorkers(n int) error {
	return s.await(func(status *tarryv1.GetStatusResponse) error {
		workers := status.GetWorkers()
		if len(workers) != n || slices.ContainsFunc(workers, func(w *tarryv1.Worker) bool { return !w.GetLive() }) {
			return fmt.Errorf("want %d live workers, have %v", n, workers)
		}
		return nil
	})
}

// translateUrgent has a fake engine translate one urgent sentence, and checks the answer.
func (s *server) translateUrgent() error {
	ctx, cancel := context.WithTimeout(s.harness.ctx, waitTimeout)
	defer cancel()
	const text = "Where is the railway station?"
	reply, err := s.Translate(ctx, client.Request{Text: text, Target: "de", Patience: -1, NoCache: true})
	if err != nil {
		return fmt.Errorf("an urgent sentence: %w", err)
	}
	if reply.Text != strings.ToUpper(text) {
		return fmt.Errorf("an urgent sentence came back as %q", reply.Text)
	}
	return nil
}

// oneRequestClient keeps no idle connection, which a flooded server might close just as it is reused.
func oneRequestClient() *http.Client {
	return &http.Client{Timeout: waitTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
}

// metric returns the sum of the series that have the name and the labels, each as key="value".
func (s *server) metric(name string, labels ...string) (sum float64, err error) {
	request, err := http.NewRequestWithContext(s.harness.ctx, http.MethodGet, s.readyLine.HTTP+"/metrics", nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+personKey)
	response, err := oneRequestClient().Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	err = fmt.Errorf("/metrics has no %s (%s)", name, response.Status)
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		line := lines.Text()
		if !strings.HasPrefix(line, name+" ") && !strings.HasPrefix(line, name+"{") {
			continue
		}
		var value float64
		value, err = strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
		if err != nil {
			return 0, err
		}
		if !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
			sum += value
		}
	}
	return sum, err
}

// sendTimeouts returns how many streams the server has ended because their clients did not read.
func (s *server) sendTimeouts() (float64, error) {
	return s.metric("grpc_server_handled_total", `grpc_code="DeadlineExceeded"`)
}

func submit(s *tarryv1.Submit) *tarryv1.TranslateRequest {
	s.Source, s.Target = "en", cmp.Or(s.GetTarget(), "de")
	return &tarryv1.TranslateRequest{Action: &tarryv1.TranslateRequest_Submit{Submit: s}}
}
