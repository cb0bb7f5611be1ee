//go:build linux

package trials

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/tarry/tarry/internal/enginetest"
)

const (
	engineRole = "be-an-engine"
	// poison is the word that crashes the engine.
	poison = "hemlock"
	// batchSentences is the size of a batch, for an engine that names none.
	batchSentences = 32
)

// An engine describes a fake engine, which translates English into upper case.
type engine struct {
	slots int
	batch int           // the sentences in a batch, or zero for the default
	takes time.Duration // the time for a batch, whose results come in two halves
	// tracker, unless empty, is the address of the engineTracker that it reports its name to.
	tracker, name string
}

// command is the value of --engine.
func (e engine) command() string {
	return shellquote.Join(os.Args[0], engineRole,
		fmt.Sprint("-slots=", e.slots), fmt.Sprint("-batch=", e.batch), fmt.Sprint("-takes=", e.takes),
		"-tracker="+e.tracker, "-name="+e.name)
}

func runEngine(args []string) error {
	var e engine
	flags := flag.NewFlagSet(engineRole, flag.ContinueOnError)
	flags.IntVar(&e.slots, "slots", 0, "")
	flags.IntVar(&e.batch, "batch", 0, "")
	flags.DurationVar(&e.takes, "takes", 0, "")
	flags.StringVar(&e.tracker, "tracker", "", "")
	flags.StringVar(&e.name, "name", "", "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if e.tracker != "" {
		conn, err := net.Dial("tcp", e.tracker)
		if err != nil {
			return err
		}
		defer conn.Close()
		fmt.Fprintln(conn, e.name, os.Getpid())
	}

	fmt.Printf(`{"ready":{"slots":%d,"batchSentences":%d,"models":[{"name":"m","pairs":[{"source":"en","target":"de"}]}]}}`+"\n",
		e.slots, e.batch)
	out := results{out: bufio.NewWriter(os.Stdout)}
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var message enginetest.Message
		if err := in.Decode(&message); err != nil {
			return err
		}
		if b := message.Batch; message.Cancel == nil {
			go func() {
				start, half := time.Now(), len(b.Items)/2
				time.Sleep(e.takes / 2)
				out.answer(b, 0, half)
				time.Sleep(e.takes - time.Since(start))
				out.answer(b, half, len(b.Items))
			}()
		}
	}
	return nil
}

// results is the output that the slots share.
type results struct {
	mu  sync.Mutex
	out *bufio.Writer
}

func (r *results) answer(b enginetest.Batch, from, to int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := from; i < to; i++ {
		if strings.Contains(b.Items[i].Text, poison) {
			exitOn(errors.New("poisoned"))
		}
		text, _ := json.Marshal(strings.ToUpper(b.Items[i].Text)) // A string always encodes.
		fmt.Fprintf(r.out, `{"result":{"batch":%d,"item":%d,"text":%s}}`+"\n", b.ID, i, text)
	}
	exitOn(r.out.Flush())
}
