// Embed adds Tarry, with an engine of its own, to a gRPC server. Its argument is the address.
package main

import (
	"context"
	"errors"
	"log"
	"net"
	"os"
	"strings"

	"google.golang.org/grpc"

	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
)

type uppercaseEngine struct{}

func (uppercaseEngine) Name() string { return "shouter" }

func (uppercaseEngine) Run(ctx context.Context, ready func(worker.Offer)) error {
	model := worker.Model{Name: "shout", Pairs: []worker.Pair{{Source: "en", Target: "de"}}}
	ready(worker.Offer{Slots: 2, Models: []worker.Model{model}, Translate: translate})
	<-ctx.Done()
	return nil
}

func translate(_ context.Context, batch *worker.Batch) (err error) {
	for i, item := range batch.Items {
		err = errors.Join(err, batch.Answer(i, worker.Result{Text: strings.ToUpper(item.Text)}))
	}
	return err
}

func main() {
	tarry, startErr := server.Start(context.Background(), server.Config{Engines: []worker.Engine{uppercaseEngine{}}})
	listener, listenErr := net.Listen("tcp", os.Args[len(os.Args)-1])
	if err := errors.Join(startErr, listenErr); err != nil {
		log.Fatalf("%v\nusage: embed 127.0.0.1:50051", err)
	}
	grpcServer := grpc.NewServer() // Add your own options and services.
	tarry.Register(grpcServer)     // To stop, call tarry.Shutdown and then grpcServer.GracefulStop.
	log.Println("serving on", listener.Addr())
	log.Fatal(grpcServer.Serve(listener))
}
