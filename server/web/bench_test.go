package web

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tarry/tarry/internal/sample"
	"github.com/tarry/tarry/internal/text"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/builtin"
)

// BenchmarkClients reports the throughput of 64 clients that each send one sentence at a time, as
// a ratio to that of one client with the same sentences. It uses the real model with no cache,
// and the file that CORPUS names.
func BenchmarkClients(b *testing.B) {
	sentences := sample.Sentences()
	if path := os.Getenv("CORPUS"); path != "" {
		corpus, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		sentences = text.Sentences(string(corpus))
	}
	sentences = sentences[:min(len(sentences), 512)]

	address := serveModel(b)
	var one, many time.Duration
	for b.Loop() {
		one += timeClients(b, address, 1, sentences)
		many += timeClients(b, address, 64, sentences)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N*len(sentences))/one.Seconds(), "one/s")
	b.ReportMetric(float64(b.N*len(sentences))/many.Seconds(), "many/s")
	b.ReportMetric(float64(one)/float64(many), "ratio")
}

func serveModel(b *testing.B) (address string) {
	b.Helper()
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	engine, err := builtin.New(context.Background(), builtin.Config{CacheDir: os.Getenv("TARRY_CACHE_DIR"), Device: "cpu"})
	check(err)
	srv, err := server.Start(b.Context(), server.Config{Engines: []worker.Engine{engine}, CacheBytes: -1})
	check(err)
	b.Cleanup(srv.Shutdown)
	conn, closeConn, err := srv.Dial()
	check(err)
	b.Cleanup(closeConn)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	front := Start(listener, Config{})
	b.Cleanup(func() { check(front.Close()) })
	check(front.Attach(b.Context(), conn))
	return listener.Addr().String()
}

func timeClients(b *testing.B, address string, clients int, sentences []string) time.Duration {
	b.Helper()
	c := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	defer c.CloseIdleConnections()
	translate := func(sentence string) error {
		response, err := c.PostForm("http://"+address+"/translate", url.Values{"q": {sentence}, "source": {"en"}, "target": {"de"}})
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), "translatedText") {
			return fmt.Errorf("%s: %s", response.Status, body)
		}
		return nil
	}

	var taken atomic.Int64
	var all errgroup.Group
	start := time.Now()
	for range clients {
		all.Go(func() (err error) {
			for i := int(taken.Add(1)); i <= len(sentences) && err == nil; i = int(taken.Add(1)) {
				err = translate(sentences[i-1])
			}
			return err
		})
	}
	if err := all.Wait(); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}
