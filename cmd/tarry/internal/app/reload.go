package app

import (
	"os"
	"os/signal"
	"sync"
	"syscall"

	"go.uber.org/zap"

	"github.com/tarry/tarry/server"
)

// CatchSIGHUP returns a channel for [ServeConfig.Reload] or [WorkConfig.Reload]. Call it early: from then
// on, a SIGHUP that comes during start-up waits in the channel.
func CatchSIGHUP() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	return signals
}

// A reloadable is a set of files that SIGHUP has read again.
type reloadable struct {
	name   string
	reload func() error
}

func (c ServeConfig) reloadables(srv *server.Server) (all []reloadable) {
	if c.Server.APIKeysFile != "" {
		all = append(all, reloadable{"API keys", srv.ReloadKeys})
	}
	if c.Server.GlossaryFile != "" {
		all = append(all, reloadable{"glossary", srv.ReloadGlossary})
	}
	if c.TLS != nil {
		all = append(all, reloadable{"TLS files", c.TLS.Reload})
	}
	return append(all, c.Fleet.NATS.reloadables()...)
}

func (c NATSConfig) reloadables() []reloadable {
	if c.TLS == nil {
		return nil
	}
	return []reloadable{{"fleet's TLS files", c.TLS.reload}}
}

// startReloading reloads everything at each signal. That goes on during the drain, until stop.
func startReloading(signals <-chan os.Signal, log *zap.Logger, all []reloadable) (stop func()) {
	stopping := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			select {
			case <-signals:
				reloadAll(log, all)
			case <-stopping:
				return
			}
		}
	})
	return func() {
		close(stopping)
		wg.Wait()
	}
}

func reloadAll(log *zap.Logger, all []reloadable) {
	for _, r := range all {
		if err := r.reload(); err != nil {
			log.Error("keeping the old "+r.name, zap.Error(err))
		} else {
			log.Info("reloaded the " + r.name)
		}
	}
	if len(all) == 0 {
		log.Info("nothing to reload")
	}
}
