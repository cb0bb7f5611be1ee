package telemetry

import (
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/net/netutil"
)

const (
	maxHeaderBytes = 64 << 10
	// maxConnections bounds the memory of a port that asks for no key. Further ones wait to be accepted.
	maxConnections = 128
	// readTimeout bounds a client that has not finished its request.
	readTimeout = 10 * time.Second
	// writeTimeout bounds a client that does not read. A profile adds its own length to it.
	writeTimeout = time.Minute
	// idleTimeout keeps a connection from one scrape to the next.
	idleTimeout = 2 * time.Minute
)

// Serve answers on the listener until stop, which closes it and its connections.
func Serve(listener net.Listener, handler http.Handler, log *zap.Logger) (stop func()) {
	server := &http.Server{
		Handler:        handler,
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		ErrorLog:       zap.NewStdLog(log),
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := server.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
			log.Error("a port has failed", zap.Error(err))
		}
	})
	return func() {
		_ = server.Close() // It can only fail to close the listener, and nothing can be done then.
		serving.Wait()
	}
}
