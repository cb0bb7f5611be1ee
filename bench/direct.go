package main

import (
	"context"
	"encoding/json"
	"runtime"
)

// directSettings are one way to use CTranslate2 directly.
type directSettings struct {
	Replicas, Threads, Batch int
	Unit                     string
}

func directCandidates() []directSettings {
	cores := runtime.GOMAXPROCS(0)
	return []directSettings{
		{cores, 1, 32, "examples"},
		{cores, 1, 64, "examples"},
		{cores, 1, 128, "examples"},
		{cores, 1, 2048, "tokens"},
		{cores, 1, 3072, "tokens"},
		{1, cores, 64, "examples"},
	}
}

// A direct is a running direct.py.
type direct struct {
	requests *json.Encoder
	replies  *json.Decoder
	stop     func()
}

type directResult struct {
	Seconds float64
	Texts   []string
}

func (b bench) startDirect(ctx context.Context) (direct, error) {
	cmd := b.pythonCommand(ctx, "bench/direct.py", b.model)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return direct{}, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return direct{}, err
	}
	stop := func() {
		_ = stdin.Close()
		_ = cmd.Wait() // a failure has shown as a missing reply
	}
	return direct{json.NewEncoder(stdin), json.NewDecoder(stdout), stop}, cmd.Start()
}

func (d direct) translate(settings directSettings, texts ...string) (result directResult, err error) {
	request := struct {
		directSettings
		Texts []string
	}{settings, texts}
	if err := d.requests.Encode(request); err != nil {
		return result, err
	}
	err = d.replies.Decode(&result)
	return result, err
}
