package main

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/accesstest"
)

const keysYAML = "- {name: ann, key: hush-a, rate: 6000}\n- {name: root, key: hush-r, admin: true}\n"

// withCertificates adds NAME.pem and NAME.key to the files, for each name.
func withCertificates(t *testing.T, files map[string]string, names ...string) map[string]string {
	for _, name := range names {
		files[name+".pem"], files[name+".key"] = accesstest.Certificate(t, name)
	}
	return files
}

// reload sends SIGHUP, and waits for an entry in the log.
func (r *serveProcess) reload(t *testing.T, want string) {
	t.Helper()
	_ = r.Process.Signal(syscall.SIGHUP)
	if log := r.awaitLog(t, want); strings.Contains(log, "hush") {
		t.Errorf("a key in the log: %s", log)
	}
}

func TestCommandsAndJobsWorkWithKeysAndSIGHUPReloadsThem(t *testing.T) {
	inFolder(t, map[string]string{
		"keys.yaml": keysYAML, "en/a.txt": "Hello.",
		"tarry.yaml": "api_keys: ./keys.yaml\njobs: [{name: docs, input: en, output: '{target}', targets: [de], overlap: prefer-old, patience: -1}]",
	})
	address, server := startServe(t, "--config=tarry.yaml", uppercaseEngine())
	t.Setenv("TARRY_SERVER", address)
	for _, args := range [][]string{{"status"}, {"models"}, {"translate", "--to=de"}, {"bench"}, {"jobs", "list"}} {
		if got := tarry(t, "Hi", args...); got.status != 1 || !strings.Contains(got.stderr, "needs an API key; give --api-key") {
			t.Errorf("%s with no key: %+v", args, got)
		}
	}
	tarry(t, "", "status", "--api-key=wrong").expect(t, 1, "", "the API key is not valid")
	tarry(t, "", "status", "--api-key=é").expect(t, 1, "", "--api-key: expected")

	t.Setenv("TARRY_API_KEY", "hush-a\r\n")
	expectParts(t, tarry(t, "", "status").stdout, "ann; patience at least 0; 6000 characters left of 6000 a minute")
	tooUrgent := tarry(t, "One.\nTwo.\n", "translate", "--to=de", "--patience=-1")
	tooUrgent.expect(t, 0, "ONE.\nTWO.\n", "--patience is raised to 0")
	if strings.Count(tooUrgent.stderr, "\n") != 1 {
		t.Errorf("more than one warning: %s", tooUrgent.stderr)
	}
	long := strings.Repeat("This line has thirty letters.\n", 212) // 2 s beyond the rate's first minute
	tarry(t, long, "translate", "--to=de").expect(t, 0, strings.ToUpper(long))
	tarry(t, "", "jobs", "run", "docs").expect(t, 1, "", "only an admin's API key")
	if run := tarry(t, "", "jobs", "run", "docs", "--api-key=hush-r"); run.status != 0 || strings.Contains(run.stderr, "raised") {
		t.Errorf("the run: %+v", run)
	}
	expectFile(t, "de/a.txt", "HELLO.")

	accesstest.Rewrite(t, "keys.yaml", "- {name: bob, key:hush-b}")
	server.reload(t, "keeping the old API keys")
	expectParts(t, tarry(t, "", "status").stdout, "ann;")
	accesstest.Rewrite(t, "keys.yaml", "- {name: bob, key: hush-b}")
	server.reload(t, "reloaded the API keys")
	tarry(t, "", "status").expect(t, 1, "", "not valid")
	expectParts(t, tarry(t, "", "status", "--api-key=hush-b").stdout, "bob;")
}

func TestAPlainServerOutlivesSIGHUPAndIsNotMistakenForTLS(t *testing.T) {
	address, server := startServe(t, uppercaseEngine())
	server.reload(t, "nothing to reload")
	tarry(t, "Hi", "translate", "--to=de", "--server", address, "--api-key=any").expect(t, 0, "HI")
	tarry(t, "", "status", "--server", address, "--server-tls").expect(t, 1, "", "does not speak TLS")
}

// getHTTPS returns the body, or else the error.
func getHTTPS(t *testing.T, url string, files access.TLSFiles) string {
	t.Helper()
	cfg, err := files.Client()
	if err != nil {
		t.Fatal(err)
	}
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: cfg, DisableKeepAlives: true}}).Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestBothPortsSpeakTLSAndSIGHUPRenewsIt(t *testing.T) {
	files := withCertificates(t, map[string]string{"tarry.yaml": "tls_cert: ./a.pem\ntls_key: ./a.key"}, "a", "b")
	inFolder(t, files)
	address, server := startServe(t, "--config=tarry.yaml", "--http=127.0.0.1:0", uppercaseEngine())
	t.Setenv("TARRY_SERVER", address)
	tarry(t, "Hi", "translate", "--to=de", "--config=tarry.yaml", "--server-ca=a.pem").expect(t, 0, "HI")
	tarry(t, "", "status").expect(t, 1, "", "speaks TLS; give --server-tls")
	tarry(t, "", "status", "--server-tls").expect(t, 1, "", "not trusted", "--server-ca")
	expectParts(t, getHTTPS(t, server.url+"/ready", access.TLSFiles{CA: "a.pem"}), `"ok"`)

	accesstest.Rewrite(t, "a.pem", files["b.pem"])
	server.reload(t, "keeping the old TLS files")
	tarry(t, "", "status", "--server-ca=b.pem").expect(t, 1, "", "not trusted")
	accesstest.Rewrite(t, "a.key", files["b.key"])
	server.reload(t, "reloaded the TLS files")
	expectParts(t, tarry(t, "", "models", "--server-ca=b.pem").stdout, "SOURCE")
	expectParts(t, getHTTPS(t, server.url+"/ready", access.TLSFiles{CA: "b.pem"}), `"ok"`)
}

func TestBothPortsAskForAClientsCertificate(t *testing.T) {
	inFolder(t, withCertificates(t, map[string]string{}, "server", "friend", "stranger"))
	address, server := startServe(t, "--tls-cert=server.pem", "--tls-key=server.key", "--tls-client-ca=friend.pem", "--http=127.0.0.1:0", uppercaseEngine())
	t.Setenv("TARRY_SERVER", address)
	t.Setenv("TARRY_SERVER_CA", "server.pem")
	tarry(t, "Hi", "translate", "--to=de", "--client-cert=friend.pem", "--client-key=friend.key").expect(t, 0, "HI")
	tarry(t, "", "status").expect(t, 1, "", "asks for a certificate")
	tarry(t, "", "status", "--client-cert=stranger.pem", "--client-key=stranger.key").expect(t, 1, "", "does not accept")
	tarry(t, "", "status", "--client-cert=friend.pem").expect(t, 1, "", "need each other")

	for files, admitted := range map[access.TLSFiles]bool{
		{CA: "server.pem", Cert: "friend.pem", Key: "friend.key"}:     true,
		{CA: "server.pem", Cert: "stranger.pem", Key: "stranger.key"}: false,
		{CA: "server.pem"}: false,
	} {
		if got := getHTTPS(t, server.url+"/health", files); strings.Contains(got, `"ok"`) != admitted {
			t.Errorf("%+v got %s", files, got)
		}
	}
}

// These addresses go only to tarry check, which opens no port.
func TestCheckValidatesAccessAsServeDoes(t *testing.T) {
	inFolder(t, withCertificates(t, map[string]string{"keys.yaml": keysYAML, "bad.yaml": keysYAML + "- {name: ann, key: x}", "tarry.yaml": "", "locked.key": "Proc-Type: 4,ENCRYPTED"}, "a"))
	const valid = "tarry.yaml is valid, with 0 jobs.\n"
	check := func(flags string) outcome {
		return tarry(t, "", append([]string{"check", "tarry.yaml"}, strings.Fields(flags)...)...)
	}
	for flags, want := range map[string]string{
		"--listen=:50051":                       "--listen :50051 is beyond loopback",
		"--listen=0.0.0.0:50051":                "--allow-anonymous",
		"--listen=tarry.invalid:50051":          "beyond loopback",
		"--http=[::]:5050":                      "--http [::]:5050 is beyond loopback",
		"--listen=50051":                        "--listen must be an address",
		"--api-keys=bad.yaml":                   "bad.yaml, line 3: a second key is called ann",
		"--api-keys=missing.yaml":               "--api-keys: no such file",
		"--tls-cert=a.pem --tls-key=locked.key": "has a passphrase",
		"--tls-cert=a.pem":                      "need each other",
		"--tls-client-ca=a.pem":                 "needs --tls-cert",
		"--tls-cert=a.pem --tls-key=a.pem":      "the certificate a.pem with the key a.pem",
	} {
		check(flags).expect(t, 1, "", want)
	}
	check("--listen=localhost:50051 --http=[::1]:5050").expect(t, 0, valid)
	check("--listen=:50051 --allow-anonymous").expect(t, 0, valid)
	check("--listen=:50051 --api-keys=keys.yaml --tls-cert=a.pem --tls-key=a.key").expect(t, 0, valid)
	expectParts(t, check("--http=:5050 --api-keys=keys.yaml").stdout, "warning: --http :5050 has no TLS", valid)
	expectParts(t, check("--metrics=:9464").stdout, "warning: --metrics is beyond loopback", valid)
	tarry(t, "", "check", "--api-keys=keys.yaml").expect(t, 0, "keys.yaml is valid.\n")
	tarry(t, "", "serve", "--listen=127.0.0.1:0", "--api-keys=bad.yaml").expect(t, 1, "", "bad.yaml, line 3")
}
