package main

import (
	"strings"
	"testing"
)

func TestASecretInPlaceOfItsFileIsNotPrinted(t *testing.T) {
	inFolder(t, withCertificates(t, map[string]string{"empty.yaml": ""}, "a"))
	const pem = "-----BEGIN PRIVATE KEY-----\nhush\n-----END PRIVATE KEY-----"
	broker := " --nats=nats://" + unusedAddress(t)
	server := " --server=" + unusedAddress(t)
	for _, c := range []struct{ flag, value, command string }{
		{"api-keys", "hush", "serve --listen=127.0.0.1:0"},
		{"api-keys", "empty.yaml/hush", "check"},
		{"api-keys", strings.Repeat("hush", 2000), "check empty.yaml"},
		{"tls-key", pem, "check empty.yaml --tls-cert=a.pem"},
		{"tls-cert", pem, "check empty.yaml --tls-key=a.key"},
		{"client-key", "hush", "status --client-cert=a.pem" + server},
		{"nats-key", "hush", "worker --nats-cert=a.pem" + broker},
		{"nats-ca", pem, "worker" + broker},
		{"nats-credentials", "hush", "worker" + broker},
		{"nats-credentials", "hush", "serve --listen=127.0.0.1:0" + broker},
		{"config", "nats_token: hush", "worker" + broker},
	} {
		t.Run(c.flag, func(t *testing.T) {
			t.Setenv("TARRY_"+strings.ToUpper(strings.ReplaceAll(c.flag, "-", "_")), c.value)
			got := tarry(t, "", strings.Fields(c.command)...)
			got.expect(t, 1, "", "--"+c.flag+": ", "give the path of a file")
			if strings.Contains(got.stderr, "hush") {
				t.Errorf("the secret is in %q", got.stderr)
			}
		})
	}
}
