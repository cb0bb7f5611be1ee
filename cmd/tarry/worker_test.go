package main

import (
	"encoding/json"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
)

// startDispatcher runs tarry serve, and also returns the URL of its broker.
func startDispatcher(t *testing.T, args ...string) (address, broker string) {
	t.Helper()
	address, serve := startServe(t, args...)
	for line := range strings.Lines(serve.startUpLog) {
		var entry struct{ NATS string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.NATS != "" {
			return address, entry.NATS
		}
	}
	t.Fatalf("no broker in:\n%s", serve.startUpLog)
	return "", ""
}

// startWorker runs tarry worker until the test ends.
func startWorker(t *testing.T, args ...string) *serveProcess {
	t.Helper()
	p := start(t, command(t, append([]string{"worker"}, args...)...))
	p.startUpLog = p.awaitLog(t, `"msg":"working"`)
	return p
}

// awaitStatus waits until tarry status shows the words, however they are spaced.
func awaitStatus(t *testing.T, address, want string) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		got := tarry(t, "", "status", "--server", address).stdout
		if strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			return
		}
		if time.Since(start) > time.Minute {
			t.Fatalf("no %q in:\n%s", want, got)
		}
	}
}

func expectWorkerServes(t *testing.T, address string, args ...string) (stop func() int) {
	t.Helper()
	stop = startWorker(t, append(args, "--name=w1", uppercaseEngine())...).stop
	awaitStatus(t, address, "live 2 0 0 0 0 - - m")
	tarry(t, "Hello there.\n", "translate", "--server", address, "--to=de").expect(t, 0, "HELLO THERE.\n")
	return stop
}

func TestAWorkerBringsItsLanguagesAndTakesThemAway(t *testing.T) {
	address, broker := startDispatcher(t, "--nats-listen=:0", "--engine-wait=1s")
	expectParts(t, broker, "nats://127.0.0.1:")
	awaitStatus(t, address, "The fleet has no worker.")
	tarry(t, "Hello.\n", "translate", "--server", address, "--to=de").expect(t, 1, "", "start one with tarry worker")

	stop := expectWorkerServes(t, address, "--nats", broker)
	awaitStatus(t, address, "MODELS w1/")
	if status := stop(); status != 0 {
		t.Errorf("the worker's exit status is %d", status)
	}
	awaitStatus(t, address, "The fleet has no worker.")
}

func TestWorkThatComesBeforeTheFirstWorkerWaitsForIt(t *testing.T) {
	address, broker := startDispatcher(t, "--nats-listen=:0")
	done := make(chan outcome)
	go func() { done <- tarry(t, "Hello.\n", "translate", "--server", address, "--to=de") }()
	awaitStatus(t, address, "streams 2,")
	startWorker(t, "--nats", broker, "--name=w1", uppercaseEngine(), uppercaseEngine())
	(<-done).expect(t, 0, "HELLO.\n")
	awaitStatus(t, address, "#2 live")
}

func TestTheRealModelWorksForADispatcherBesideItsOwnEngine(t *testing.T) {
	address, broker := startDispatcher(t, "--nats-listen=127.0.0.1:0", uppercaseEngine())
	startWorker(t, "--nats", broker, "--name=w1", "--slots=1")
	awaitStatus(t, address, "w1/builtin live")
	const text = "The house is small.\n"
	tarry(t, text, "translate", "--server", address, "--to=de").expect(t, 0, "THE HOUSE IS SMALL.\n")
	tarry(t, text, "translate", "--server", address, "--to=de", "--model=google-t5/t5-small").expect(t, 0, "Das Haus ist klein.\n")
}

func TestTheEmbeddedBrokerAsksForItsTokenAndCertificates(t *testing.T) {
	inFolder(t, withCertificates(t, map[string]string{}, "broker", "worker"))
	address, broker := startDispatcher(t, "--nats-listen=127.0.0.1:0", "--nats-token=sesame",
		"--nats-cert=broker.pem", "--nats-key=broker.key", "--nats-ca=worker.pem")
	const trusting, known = " --nats-ca=broker.pem", " --nats-ca=broker.pem --nats-cert=worker.pem --nats-key=worker.key"
	for want, flags := range map[string]string{
		"unknown authority":         "--nats-token=sesame",
		"connecting to the broker":  "--nats-token=sesame" + trusting,
		"refuses these credentials": "--nats-token=barley" + known,
	} {
		tarry(t, "", append([]string{"worker", "--nats", broker, uppercaseEngine()}, strings.Fields(flags)...)...).expect(t, 1, "", want)
	}
	expectWorkerServes(t, address, strings.Fields("--nats="+broker+" --nats-token=sesame"+known)...)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestAnOutsideBrokerWithAccountsAndTLS(t *testing.T) {
	operator, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	system := must(must(nkeys.CreateAccount()).PublicKey())
	claims := jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.MemoryStorage = 64 << 20
	accounts := new(natsserver.MemAccResolver)
	_ = accounts.Store(claims.Subject, must(claims.Encode(operator)))
	_ = accounts.Store(system, must(jwt.NewAccountClaims(system).Encode(operator)))
	creds := must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed())))
	inFolder(t, withCertificates(t, map[string]string{"user.creds": string(creds)}, "broker"))

	broker := must(natsserver.NewServer(&natsserver.Options{
		Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir(),
		TrustedOperators: []*jwt.OperatorClaims{jwt.NewOperatorClaims(must(operator.PublicKey()))},
		AccountResolver:  accounts, SystemAccount: system, AuthTimeout: 30, TLSTimeout: 30,
		TLSConfig: must(natsserver.GenTLSConfig(&natsserver.TLSConfigOpts{CertFile: "broker.pem", KeyFile: "broker.key"})),
	}))
	broker.Start()
	t.Cleanup(func() {
		broker.Shutdown()
		broker.WaitForShutdown()
	})

	args := []string{"--nats", broker.ClientURL(), "--nats-ca=broker.pem", "--fleet=ours", "--nats-credentials=user.creds"}
	tarry(t, "", append([]string{"serve", "--listen=127.0.0.1:0"}, args[:4]...)...).expect(t, 1, "", "refuses these credentials")
	address, _ := startDispatcher(t, args...)
	expectWorkerServes(t, address, args...)
}

func TestTheFleetsFlagsAreChecked(t *testing.T) {
	inFolder(t, map[string]string{"empty.yaml": ""})
	for want, args := range map[string][]string{
		"--nats is required":                {"worker"},
		"--metrics must be an address":      {"worker", "--nats=x", "--metrics=9464"},
		"--nats must be URLs":               {"worker", "--nats=nats://ann:sesame@[bad"},
		"--fleet: a fleet's name":           {"worker", "--nats=x", "--fleet=a.b"},
		"need each other":                   {"worker", "--nats=x", "--nats-cert=a.pem"},
		"needs --nats-token":                {"check", "empty.yaml", "--nats-listen=0.0.0.0:4222"},
		"expected an address":               {"check", "empty.yaml", "--nats-listen=4222"},
		"--fleet-lease must be at least 1s": {"check", "empty.yaml", "--fleet-lease=10ms"},
		"for an outside broker":             {"check", "empty.yaml", "--nats-listen=:0", "--nats-replicas=3"},
		"missing.pem":                       {"check", "empty.yaml", "--nats=x", "--nats-ca=missing.pem"},
	} {
		got := tarry(t, "", args...)
		got.expect(t, 1, "", want)
		if strings.Contains(got.stderr, "sesame") {
			t.Errorf("a password is in %q", got.stderr)
		}
	}
}

// unusedAddress returns a loopback address whose port this test has just closed.
func unusedAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
