// Package enginetest provides engines for tests that are real child processes: the test
// binary, run again.
package enginetest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"time"
)

// Ready is the first line of both engines, unless a fake engine is given another.
const Ready = `{"ready":{"slots":2,"models":[{"name":"m","pairs":[{"source":"en","target":"de"},{"source":"en","target":"fr"}]}]}}`

// CrashMessage is what an engine writes to standard error as it crashes.
const CrashMessage = "out of cheese"

const (
	uppercaseArg = "uppercase-engine"
	fakeArg      = "fake-engine"
)

// Main must start TestMain. If this process is an engine, it does not return.
func Main() {
	switch {
	case len(os.Args) == 2 && os.Args[1] == uppercaseArg:
		runUppercaseEngine()
	case len(os.Args) == 3 && os.Args[1] == fakeArg:
		runFakeEngine(os.Args[2])
	default:
		return
	}
	syscall.Exit(0) // under the race detector, os.Exit(0) first sleeps for a second
}

func crash() {
	fmt.Fprintln(os.Stderr, CrashMessage)
	os.Exit(3)
}

// UppercaseEngine returns the command of an engine that translates into upper case. A sentence
// with the word "crash", "hang" or "babble" makes it do that, and "refuse" gets an error. One with
// "hesitate" gets the warning "unsure" with the code low_confidence, and "mumble" an empty answer.
func UppercaseEngine() []string { return []string{os.Args[0], uppercaseArg} }

// runUppercaseEngine shares no code with Tarry, so that it tests the protocol as documented.
func runUppercaseEngine() {
	fmt.Println(Ready)
	out := bufio.NewWriter(os.Stdout)
	for in := json.NewDecoder(os.Stdin); ; {
		var message Message
		if in.Decode(&message) != nil {
			return
		}
		for i, item := range message.Batch.Items {
			r := result{Batch: message.Batch.ID, Item: i, Text: strings.ToUpper(item.Text)}
			switch {
			case strings.Contains(item.Text, "crash"):
				crash()
			case strings.Contains(item.Text, "hang"):
				time.Sleep(time.Hour)
			case strings.Contains(item.Text, "babble"):
				fmt.Fprintln(out, item.Text)
			case strings.Contains(item.Text, "refuse"):
				r.Text, r.Error = "", "will not say "+item.Text
			case strings.Contains(item.Text, "hesitate"):
				r.Warnings, r.WarningCodes = []string{"unsure"}, []string{"low_confidence"}
			case strings.Contains(item.Text, "mumble"):
				r.Text = ""
			}
			fmt.Fprintln(out, r.line())
		}
		if out.Flush() != nil {
			return
		}
	}
}

// A result is an engine's answer to one item.
type result struct {
	Batch        int      `json:"batch"`
	Item         int      `json:"item"`
	Text         string   `json:"text,omitempty"`
	Error        string   `json:"error,omitempty"`
	Warnings     []string `json:"warnings,omitempty"`
	WarningCodes []string `json:"warningCodes,omitempty"`
}

func (r result) line() string {
	line, _ := json.Marshal(map[string]result{"result": r}) // Numbers and strings always encode.
	return string(line)
}

// runFakeEngine joins standard input and output to the test at the address. It crashes when the
// test closes the connection.
func runFakeEngine(address string) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		crash()
	}
	go func() {
		_, _ = io.Copy(os.Stdout, conn)
		crash()
	}()
	_, _ = io.Copy(conn, os.Stdin)
}
