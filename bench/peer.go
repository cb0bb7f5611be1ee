package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// A peer is another project's engine, which a Python script runs directly, without a server.
type peer struct {
	name, script string
	model        string // folder
	// bulk and idle are the settings to try for throughput, and for the latency of one
	// sentence. The first of each is used if there is no search.
	bulk, idle []settings
	// searchLines is how many lines each of the bulk settings is tried on.
	searchLines int
}

// settings are the arguments of an engine's class in Python.
type settings map[string]any

func (s settings) String() string {
	encoded, _ := json.Marshal(map[string]any(s)) // Numbers and strings always encode.
	return string(encoded)
}

// A peerProcess is a peer that has its model loaded with some settings.
type peerProcess struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	replies *json.Decoder
}

// startPeer returns once the peer has warmed up. The caller must call stop.
func (b bench) startPeer(ctx context.Context, p peer, s settings) (*peerProcess, error) {
	cmd := b.pythonCommand(ctx, p.script, p.model, s.String())
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		return nil, err
	}
	process := &peerProcess{cmd: cmd, stdin: stdin, replies: json.NewDecoder(stdout)}
	if _, err := process.timeOne(warmUpSentence); err != nil {
		process.stop()
		return nil, fmt.Errorf("%s did not start with %s: %w", p.name, s, err)
	}
	return process, nil
}

func (p *peerProcess) stop() {
	_ = p.stdin.Close()
	_ = p.cmd.Wait() // A failure has already shown as a missing reply.
}

// translate returns the time that the script measured, which leaves out the pipe.
func (p *peerProcess) translate(sentences []string) (texts []string, seconds float64, err error) {
	if err := json.NewEncoder(p.stdin).Encode(sentences); err != nil {
		return nil, 0, err
	}
	var reply struct {
		Texts   []string
		Seconds float64
	}
	if err := p.replies.Decode(&reply); err != nil {
		return nil, 0, err
	}
	if len(reply.Texts) != len(sentences) {
		return nil, 0, fmt.Errorf("the peer translated %d sentences as %d", len(sentences), len(reply.Texts))
	}
	return reply.Texts, reply.Seconds, nil
}

func (p *peerProcess) bulk(c corpus) (pass, error) {
	texts, seconds, err := p.translate(c.sentences())
	if err != nil {
		return pass{}, err
	}
	return pass{float64(len(texts)) / seconds, c.join(texts)}, nil
}

func (p *peerProcess) timeOne(sentence string) (milliseconds float64, err error) {
	_, seconds, err := p.translate([]string{sentence})
	return seconds * 1000, err
}
