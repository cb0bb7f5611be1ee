package app

import (
	"os"
	"os/signal"
	"sync"
	"syscall"

	"go.uber.org/zap"

	"github.com/tarry/tarry/server"
)

// CatchSIGHUP returns a channel for [ServeConfig.Reload]. Call it early: from then on SIGHUP does not
// end the process, and one that comes during start-up waits in the channel.
func CatchSIGHUP() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	return signals
}

// startReloading calls reload at each signal. That goes on during the drain, until stop.
func startReloading(cfg ServeConfig, srv *server.Server) (stop func()) {
	stopping := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			select {
			case <-cfg.Reload:
				reload(cfg, srv)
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

func reload(cfg ServeConfig, srv *server.Server) {
	report := func(what string, err error) {
		if err != nil {
			cfg.Logger.Error("keeping the old "+what, zap.Error(err))
		} else {
			cfg.Logger.Info("reloaded the " + what)
		}
	}
	if cfg.Server.APIKeysFile != "" {
		report("API keys", srv.ReloadKeys())
	}
	if cfg.TLS != nil {
		report("TLS files", cfg.TLS.Reload())
	}
	if cfg.Server.APIKeysFile == "" && cfg.TLS == nil {
		cfg.Logger.Info("nothing to reload")
	}
}
