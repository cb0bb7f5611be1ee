package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/builtin"
)

// startTarry stands in for "tarry serve", with the real model.
func startTarry() (address string, stop func()) {
	engine := must(builtin.New(context.Background(), builtin.Config{CacheDir: os.Getenv("TARRY_CACHE_DIR")}))
	return listen(server.Config{Engines: []worker.Engine{engine}})
}

func ExampleClient_Translate() {
	address, stop := startTarry()
	defer stop()

	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Panic(err)
	}
	defer conn.Close()

	reply, err := client.New(conn).Translate(context.Background(), client.Request{
		Text:     "Where is the railway station?",
		Target:   "de",
		Patience: -1, // somebody is waiting for this
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(reply.Text)
	// Output: Wo ist der Bahnhof?
}

// Replies come in completion order, so a program sends while it reads, and places each
// reply by its index.
func ExampleStream() {
	address, stop := startTarry()
	defer stop()

	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Panic(err)
	}
	defer conn.Close()

	ctx := context.Background()
	stream, err := client.New(conn).Stream(ctx)
	if err != nil {
		log.Panic(err)
	}

	english := []string{"The house is small.", "The water is cold."}
	go func() {
		for _, text := range english {
			if err := stream.Submit(ctx, client.Request{Text: text, Target: "de", Patience: 1_000_000}); err != nil {
				log.Print(err)
			}
		}
		if err := stream.CloseSend(); err != nil {
			log.Print(err)
		}
	}()

	german := make([]string, len(english))
	for {
		reply, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			log.Panic(err) // the stream failed
		}
		if reply.Err != nil {
			log.Print(reply.Err) // only this request failed
		}
		german[reply.Index] = reply.Text
	}
	fmt.Println(german)
	// Output: [Das Haus ist klein. Das Wasser ist kalt.]
}
