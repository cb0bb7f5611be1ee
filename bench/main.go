// Bench measures tarry serve beside its peers, in alternating rounds, and prints the
// results as a Markdown table. Run it with "make bench". It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/tarry/tarry/internal/enginetest"
)

const defaultGroups = "enpt,pten,t5,fleet,child,mosec"

// A bench holds the options that all measurements share.
type bench struct {
	tarry, python string // programs
	llamaServer   string // program
	llamaModel    string // GGUF file
	ntrex         string // folder
	chart         string // file, unless empty
	serveFlags    []string
	rounds        int
	maxLines      int // zero for no limit
	search        bool
}

// A group measures some rows of the table, and prints them.
type group func(context.Context) error

func (b bench) groups() map[string]group {
	return map[string]group{
		"enpt":          b.compareTiny("en", "pt"),
		"pten":          b.compareTiny("pt", "en"),
		"t5":            b.compareT5,
		"fleet":         b.compareFleet,
		"child":         b.compareInProcess,
		"mosec":         b.compareMosec,
		"llama":         b.compareLlama,
		"leak":          b.measureGrowth,
		"glossary":      b.measureGlossary,
		"glossary-cost": b.measureGlossaryCost,
		"answers":       b.measureAnswers,
	}
}

func main() {
	enginetest.Main()
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if len(os.Args) == 4 && os.Args[1] == inProcessRole {
		return serveInProcess(ctx, os.Args[2], os.Args[3])
	}
	b, names, err := parseFlags()
	if err != nil {
		return err
	}
	// The load generator shares the server's cores, so it spends memory to save time.
	debug.SetGCPercent(800)

	machine, err := describeMachine()
	if err != nil {
		return err
	}
	fmt.Printf("%s. Rounds: %d.\n\n%s\n", machine, b.rounds, tableHeader)
	for _, name := range names {
		if err := b.groups()[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// parseFlags also returns the names of the groups to run.
func parseFlags() (b bench, names []string, err error) {
	flag.StringVar(&b.tarry, "tarry", "tarry", "the tarry `program`")
	flag.StringVar(&b.python, "python", "python3.10", "a Python `program` that has bench/requirements.txt")
	flag.StringVar(&b.llamaServer, "llama-server", "llama-server", "llama.cpp's server `program`, for the group llama")
	flag.StringVar(&b.llamaModel, "llama-model", "", "GGUF `file` for the group llama")
	flag.StringVar(&b.ntrex, "ntrex", "", "`folder` of NTREX's en.txt, de.txt and pt.txt")
	flag.StringVar(&b.chart, "chart", "", "SVG `file` for the group mosec to draw")
	flag.IntVar(&b.rounds, "rounds", 3, "how often each contender runs")
	flag.IntVar(&b.maxLines, "lines", 0, "use only this many lines, spread over the corpus")
	flag.BoolVar(&b.search, "search", true, "search for the peers' best settings; false takes the first that would be tried")
	only := flag.String("only", defaultGroups, "the `groups` to run: any of the default, leak, llama, answers, glossary, or its part glossary-cost")
	flag.Func("serve", "more `flags` for tarry serve, such as --batch-sentences=8", func(s string) (err error) {
		b.serveFlags, err = shellquote.Split(s)
		return err
	})
	flag.Parse()

	names = strings.Split(*only, ",")
	for _, name := range names {
		if b.groups()[name] == nil {
			return b, nil, fmt.Errorf("there is no group %q, only %s,leak,llama,answers,glossary,glossary-cost", name, defaultGroups)
		}
	}
	switch {
	case b.rounds < 1 || b.maxLines < 0:
		return b, nil, errors.New("-rounds must be at least 1, and -lines at least 0")
	case b.ntrex == "" && !slices.Equal(names, []string{"leak"}):
		return b, nil, errors.New("name the folder of NTREX's en.txt, de.txt and pt.txt: make bench NTREX=FOLDER")
	}
	return b, names, nil
}
