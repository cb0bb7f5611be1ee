package main

import (
	"io"
	"net"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tarry/tarry/internal/accesstest"
)

func TestAWorkerAndADispatcherWaitForTheirBroker(t *testing.T) {
	broker := unusedAddress(t)
	worker := start(t, command(t, "worker", "--nats", broker, "--name=w1", "--metrics=127.0.0.1:0", uppercaseEngine()))
	worker.startUpLog = worker.awaitLog(t, "no broker answers at --nats")
	metrics := worker.portOf(t, "metrics") + "/metrics"
	expectParts(t, fetch("GET", metrics, ""), "\ntarry_worker_connected 0\n")
	dispatcher := start(t, command(t, "serve", "--listen=127.0.0.1:0", "--nats", broker))
	dispatcher.awaitLog(t, "waiting for the broker")

	address, _ := startServe(t, "--nats-listen", broker)
	dispatcher.awaitLog(t, `"msg":"serving"`)
	worker.reload(t, "nothing to reload")
	awaitStatus(t, address, "w1/")
	tarry(t, "One.\nTwo.\n", "translate", "--server", address, "--to=de").expect(t, 0, "ONE.\nTWO.\n")
	expectParts(t, fetch("GET", metrics, ""), "\ntarry_worker_connected 1\n", "\ntarry_worker_engines 1\n", "\ntarry_worker_slots 2\n",
		"\ntarry_worker_sentences_total 2\n", "\ntarry_worker_engine_restarts_total 0\n",
		`tarry_worker_batches_total{outcome="dropped"} 0`, "\ngo_goroutines ")
}

func TestASignalEndsTheWaitForABroker(t *testing.T) {
	for _, args := range [][]string{{"worker"}, {"serve", "--listen=127.0.0.1:0"}} {
		p := start(t, command(t, append(args, "--nats", unusedAddress(t))...))
		p.awaitLog(t, "waiting for the broker")
		_ = p.Process.Signal(syscall.SIGTERM)
		if status := p.exitStatus(); status != 0 {
			t.Errorf("%s: exit status %d", args[0], status)
		}
	}
}

// listenAs returns the address of a port that gives each connection to handle, and then closes it.
func listenAs(t *testing.T, handle func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	var accepting sync.WaitGroup
	accepting.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			handle(conn)
			conn.Close()
		}
	})
	t.Cleanup(func() {
		listener.Close()
		accepting.Wait()
	})
	return listener.Addr().String()
}

func TestAWorkerSaysWhatIsWrongWithItsBrokersAddress(t *testing.T) {
	silent := func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }
	other := listenAs(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, "220 ready\r\n")
		silent(conn)
	})
	tarry(t, "", "worker", "--nats", other).expect(t, 1, "", "is no NATS broker")
	tarry(t, "", "worker", "--nats=127.0.0.1:99999").expect(t, 1, "", "--nats must be URLs")
	start(t, command(t, "worker", "--nats", listenAs(t, silent))).awaitLog(t, "is it that of --nats-listen?")
	start(t, command(t, "worker", "--nats", listenAs(t, func(net.Conn) {}))).awaitLog(t, "waiting for the broker")
}

func TestSIGHUPRenewsTheTLSOfABrokerAndOfAWorker(t *testing.T) {
	files := withCertificates(t, map[string]string{}, "a", "b")
	inFolder(t, files)
	withTLS := func(name string, args ...string) []string {
		return append(args, "--nats-ca="+name+".pem", "--nats-cert="+name+".pem", "--nats-key="+name+".key")
	}
	broker := unusedAddress(t)
	_, first := startServe(t, withTLS("a", "--nats-listen", broker)...)
	worker := startWorker(t, withTLS("a", "--nats", broker, "--name=w1", uppercaseEngine())...)

	accesstest.Rewrite(t, "a.pem", files["b.pem"])
	worker.reload(t, "keeping the old fleet's TLS files")
	accesstest.Rewrite(t, "a.key", files["b.key"])
	worker.reload(t, "reloaded the fleet's TLS files")
	first.reload(t, "reloaded the fleet's TLS files")
	startWorker(t, withTLS("b", "--nats", broker, uppercaseEngine())...).stop()

	first.stop() // The worker must connect again, to a broker that knows only the new certificate.
	address, _ := startServe(t, withTLS("b", "--nats-listen", broker)...)
	awaitStatus(t, address, "w1/")
}

func TestAWorkerLeavesTheMetricsPortOfASharedFileToTheServer(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": "metrics: " + unusedAddress(t)})
	_, broker := startDispatcher(t, "--config=tarry.yaml", "--nats-listen=127.0.0.1:0")
	worker := startWorker(t, "--config=tarry.yaml", "--nats", broker, uppercaseEngine())
	if strings.Contains(worker.startUpLog, "listening") {
		t.Errorf("the worker opened a port:\n%s", worker.startUpLog)
	}
}
