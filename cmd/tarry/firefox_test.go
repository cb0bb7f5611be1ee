package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tarry/tarry/internal/testmodel"
)

const smallHouse, casaPequena = "The house is small.\n", "A casa é pequena.\n"

// A localRegistry serves the two published models on loopback.
type localRegistry struct {
	*httptest.Server
	entries map[string]testmodel.RegistryEntry
	// asked gets a value when a held download begins. That goes on once release is called.
	asked   chan struct{}
	release func()
}

// useRegistry gives the command an empty cache and a registry. The weights of the held model, if one
// is named, arrive only when the test says so. The changes are made before it serves.
func useRegistry(t *testing.T, held string, changes ...func(*localRegistry)) *localRegistry {
	released := make(chan struct{})
	r := &localRegistry{
		entries: make(map[string]testmodel.RegistryEntry),
		asked:   make(chan struct{}, 10),
		release: sync.OnceFunc(func() { close(released) }),
	}
	models := new(testmodel.Registry)
	for _, pair := range [][2]string{{"en", "pt"}, {"pt", "en"}} {
		dir, err := testmodel.Bergamot(t.Context(), pair[0]+pair[1])
		noError(t, err)
		r.entries[pair[0]+"-"+pair[1]], err = models.Add(pair[0], pair[1], dir)
		noError(t, err)
	}
	for _, change := range changes {
		change(r)
	}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if held != "" && request.URL.Path == "/"+r.entries[held].Files["model"].Path {
			r.asked <- struct{}{}
			<-released
		}
		models.ServeHTTP(w, request)
	}))
	t.Cleanup(r.Close)
	t.Cleanup(r.release)
	useEmptyMachine(t)
	t.Setenv("TARRY_MODEL_REGISTRY", r.URL+"/db/models.json")
	return r
}

func TestTranslateFetchesTheFirefoxPairThatTheDefaultModelLacks(t *testing.T) {
	registry := useRegistry(t, "")
	tarry(t, smallHouse, "translate", "--to=pt", "--offline").expect(t, 1, "", "run `tarry models fetch firefox:en-pt`")
	tarry(t, smallHouse, "translate", "--to=pt").expect(t, 0, casaPequena,
		"does not translate en to pt, so this uses --model firefox:en-pt", "Downloading firefox:en-pt (17 MB of weights, MPL-2.0)")
	tarry(t, casaPequena, "translate", "--to=en").expect(t, 0, smallHouse, "uses --model firefox\n", "Downloading firefox:pt-en")
	tarry(t, smallHouse, "translate", "--to=ja").expect(t, 1, "", "no released Firefox model translates en to ja")

	registry.Close()
	tarry(t, casaPequena, "translate", "--from=pt-BR", "--to=en").expect(t, 0, smallHouse)
	tarry(t, smallHouse, "translate", "--to=pt", "--offline").expect(t, 0, casaPequena)
}

func TestOnlyAPairThatTheDefaultModelLacksLeadsToFirefox(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"", "de", ""},
		{"en-GB", "fr_CA", ""},
		{"auto", "ro", ""},
		{"pt", "pt-BR", ""},
		{"Portuguese", "en", ""},
		{"", "pt", "firefox:en-pt"},
		{"pt-BR", "de", "firefox:pt_BR-de"},
		{"de", "zh-Hant", "firefox:de-zh_Hant"},
		{"", "nb", "firefox:en-nb"},
		{"", "zh-TW", "firefox:en-zh_TW"},
		{"", "en", "firefox"},
		{"auto", "pt", "firefox"},
	} {
		if got, _ := firefoxModelFor(c.from, c.to); got != c.want {
			t.Errorf("--from=%s --to=%s gives %q, want %q", c.from, c.to, got, c.want)
		}
	}
}

func TestModelsListsAndFetchesFirefoxsModels(t *testing.T) {
	registry := useRegistry(t, "")
	list := func(args ...string) string {
		return strings.Join(strings.Fields(tarry(t, "", append([]string{"models"}, args...)...).stdout), " ")
	}
	expectParts(t, list(), "NOT FETCHED", "firefox:en-pt en>pt tiny 16 MiB MPL-2.0 firefox:pt-en")
	expectParts(t, list("fetch", "firefox:en-pt"), "firefox:en-pt en>pt native", "21 MiB MPL-2.0")
	expectParts(t, list(), "WEIGHTS LICENCE firefox:pt-en")
	expectParts(t, list("fetch", "firefox"), "firefox:pt-en pt>en native")

	registry.Close()
	down := tarry(t, "", "models")
	down.expect(t, 0, tarry(t, "", "models", "--offline").stdout, "other models are not listed")
	expectParts(t, down.stdout, "firefox:en-pt", "firefox:pt-en")
}

func TestModelsSoonGivesUpOnASilentRegistry(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	useEmptyMachine(t)
	tarry(t, "", "models", "--model-registry", silent.URL).expect(t, 0, "", "more than "+listTimeout.String(), "--offline skips them")
}

func TestFetchingAllGoesOnAfterAWrongHash(t *testing.T) {
	useRegistry(t, "", func(r *localRegistry) { r.entries["en-pt"].Files["model"].UncompressedHash = strings.Repeat("0", 64) })
	tarry(t, "", "models", "fetch", "firefox").expect(t, 1, "", "firefox:en-pt could not be fetched", "its hash is d968", "1 of Firefox's 2")
	if listed := tarry(t, "", "models", "--offline").stdout; strings.Contains(listed, "en-pt") || !strings.Contains(listed, "pt-en") {
		t.Errorf("the cache has:\n%s", listed)
	}
}

func TestOtherModelsGoOnWhileOneIsDownloaded(t *testing.T) {
	// The memory holds one model at a time, so each change of direction also unloads the other.
	flags := []string{"--model=firefox", "--slots=1", "--max-model-memory=30MiB"}
	for name, startServer := range map[string]func(t *testing.T) (address string){
		"child": func(t *testing.T) string {
			address, _ := startServe(t, flags...)
			return address
		},
		"in process": func(t *testing.T) string {
			address, _ := startServe(t, append(flags, "--in-process")...)
			return address
		},
		"fleet": func(t *testing.T) string {
			address, broker := startDispatcher(t, "--nats-listen=127.0.0.1:0")
			startWorker(t, append(flags, "--nats="+broker, "--name=w")...)
			awaitStatus(t, address, "w/builtin")
			return address
		},
	} {
		t.Run(name, func(t *testing.T) {
			registry := useRegistry(t, "pt-en")
			server := "--server=" + startServer(t)

			// These are more sentences than all the slots hold.
			const lines = 100
			var waiting outcome
			var translating sync.WaitGroup
			translating.Go(func() {
				waiting = tarry(t, strings.Repeat(casaPequena, lines), "translate", server, "--from=pt", "--to=en", "--patience=0")
			})
			<-registry.asked
			tarry(t, smallHouse, "translate", server, "--to=pt").expect(t, 0, casaPequena)

			registry.release()
			translating.Wait()
			waiting.expect(t, 0, strings.Repeat(smallHouse, lines))
			// The model cannot read this word, so it survives only if the server has learnt the alphabet.
			expectParts(t, tarry(t, "I saw 東京.\n", "translate", server, "--to=pt").stdout, "東京")
		})
	}
}
