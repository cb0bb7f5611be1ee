package main

import (
	"context"
	"fmt"
	"net"
	"os"

	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/builtin"
)

// inProcessRole, as this program's first argument, makes it run serveInProcess.
const inProcessRole = "serve-in-process"

// serveInProcess is a server that runs the native engine in its own process.
func serveInProcess(ctx context.Context, modelDir, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	engine, err := builtin.New(ctx, builtin.Config{Models: []builtin.Model{{Name: "tiny", From: modelDir}}})
	if err != nil {
		return err
	}
	s, err := server.Start(ctx, server.Config{Engines: []worker.Engine{engine}, CacheBytes: -1})
	if err != nil {
		return err
	}
	return s.Serve(ctx, listener)
}

// compareInProcess compares tarry serve, whose engine is a child process, with serveInProcess.
func (b bench) compareInProcess(ctx context.Context) error {
	t, err := b.tinyTask(ctx, "en", "pt")
	if err != nil {
		return err
	}
	child, err := b.startTarry(ctx, t)
	if err != nil {
		return err
	}
	defer child.stop()
	inProcess, err := startService(ctx, t.request, os.Args[0], inProcessRole, t.model)
	if err != nil {
		return err
	}
	defer inProcess.stop()
	if err := inProcess.warmUp(ctx, t); err != nil {
		return err
	}

	var passes [2][]pass
	var urgent [2][][]float64
	var turns []turn
	for i, s := range []*service{child, inProcess} {
		turns = append(turns,
			record(&passes[i], func(int) (pass, error) { return s.bulk(ctx, t.corpus) }),
			record(&urgent[i], func(round int) ([]float64, error) {
				return s.loadedLatencies(ctx, t.corpus, t.shortSentences(round), urgentPatience)
			}),
		)
	}
	if err := alternate(b.rounds, turns...); err != nil {
		return err
	}
	fmt.Println(rateRow(t.name+": sentences/s, engine in a child process / in the server's", passes[0], passes[1], target{}))
	fmt.Println(latencyRow(t.name+": urgent ms under load, engine in a child process / in the server's",
		urgent[0], urgent[1], target{}))
	return nil
}
