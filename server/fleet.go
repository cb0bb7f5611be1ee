package server

import (
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/server/internal/failure"
	"github.com/tarry/tarry/worker"
)

// noWorker returns the failure for requests to a server with no engine, which only a dispatcher
// can be. Until the given time, workers may still be joining, so clients are told to try again.
func noWorker(expectedBy time.Time) func() *tarryv1.Error {
	return func() *tarryv1.Error {
		failed := failure.EngineFailed("the fleet has no worker; start one with tarry worker")
		if time.Now().Before(expectedBy) {
			failed = failure.Overloaded("no worker has joined the fleet yet")
		}
		failed.NoWorker = true
		return failed
	}
}

// maxRememberedEngines bounds the remote engines whose restarts a restartCounter remembers.
const maxRememberedEngines = 4096

// A restartCounter adds up engines' restarts. Its total never falls, although a remote engine's
// count leaves the status with the engine, and may come back.
type restartCounter struct {
	counted *simplelru.LRU[string, int] // by the remote engine's name
	remote  int
}

func newRestartCounter() restartCounter {
	counted, _ := simplelru.NewLRU[string, int](maxRememberedEngines, nil) // It fails only for a size below 1.
	return restartCounter{counted: counted}
}

func (c *restartCounter) total(engines []worker.Status) int {
	local := 0
	remote := make(map[string]int) // An engine that has come back may be listed twice.
	for _, e := range engines {
		if e.Remote {
			remote[e.Name] = max(remote[e.Name], e.Restarts)
		} else {
			local += e.Restarts
		}
	}
	for name, restarts := range remote {
		counted, _ := c.counted.Get(name)
		if restarts < counted { // A new worker has taken the name.
			counted = 0
		}
		c.remote += restarts - counted
		c.counted.Add(name, restarts)
	}
	return local + c.remote
}
