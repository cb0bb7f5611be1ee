package main

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/tarry/tarry/internal/enginetest"
)

// fetch returns a reply's status and body. Any goroutine may call it.
func fetch(method, url, origin string) string {
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return err.Error()
	}
	request.Close = true
	request.Header.Set("Origin", origin)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(body)
}

func TestTheHTTPPortTakesItsSettingsAndDrains(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": "http_patience: -1\nallow_origin: ['HTTPS://A.example:443/', 'http://localhost:*']"})
	fake := enginetest.NewFakeEngine(t, enginetest.Ready)
	_, server := startServe(t, "--config=tarry.yaml", "--http=127.0.0.1:0", engineFlag(fake.Command()))
	url := server.url + "/translate?q=one&source=en&target=de"
	expectParts(t, fetch("POST", url, "https://c.example"), "403")

	expectParts(t, fetch("GET", server.url+"/languages", "http://localhost:3000"), "200")

	done := make(chan string)
	go func() { done <- fetch("POST", url, "https://a.example") }()
	batch := fake.Batch()
	if !batch.Urgent {
		t.Error("the batch is not urgent")
	}
	_ = server.Process.Signal(syscall.SIGTERM)
	for ready := "200"; strings.HasPrefix(ready, "200"); {
		ready = fetch("GET", server.url+"/ready", "")
	}
	fake.Answer(batch)
	expectParts(t, <-done, "200", "ONE")
	if status := server.exitStatus(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestWrongHTTPSettingsSayWhatToDo(t *testing.T) {
	_, server := startServe(t, "--http=127.0.0.1:0", uppercaseEngine())
	serve := func(flag string) outcome {
		return tarry(t, "", "serve", "--listen=127.0.0.1:0", uppercaseEngine(), flag)
	}
	serve("--http="+strings.TrimPrefix(server.url, "http://")).expect(t, 1, "", "address already in use; give --http another address, or off")
	serve("--http=5050").expect(t, 1, "", "such as 127.0.0.1:5050")
	serve("--allow-origin=example.com").expect(t, 1, "", "a scheme and a host")
	serve("--allow-origin=https://*.*.example.com").expect(t, 1, "", "at most one *")
	inFolder(t, map[string]string{"tarry.yaml": "allow_origin: https://example.com/app"})
	tarry(t, "", "check", "tarry.yaml").expect(t, 1, "", "a scheme and a host")
}

func TestJobsOverHTTPShowNoFileAndNoText(t *testing.T) {
	inFolder(t, map[string]string{"tarry.yaml": jobYAML("prefer-old", "{mode: incremental, every: 1h}"), "en/secret.txt": "I refuse this secret."})
	address, server := startServe(t, "--config=tarry.yaml", "--http=127.0.0.1:0", uppercaseEngine())
	jobs(t, "run", "docs", "--server", address).expectOutput(t, 1, "secret")
	for _, path := range []string{"/v1/jobs", "/v1/jobs/docs/runs"} {
		reply := fetch("GET", server.url+path, "")
		expectParts(t, reply, "200", `"problemCount":1`)
		if strings.Contains(reply, "secret") {
			t.Error(reply)
		}
	}
	expectParts(t, fetch("GET", server.url+"/v1/jobs/other/runs", ""), "404", "no job is called")
}
