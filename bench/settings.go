package main

import (
	"context"
	"log"
	"math"
)

// searchSentences is how many short sentences each of the idle settings is tried on.
const searchSentences = 10

func bergamotSettings(workers, miniBatchWords int, precision string) settings {
	return settings{"workers": workers, "mini_batch_words": miniBatchWords, "precision": precision}
}

func bergamotPeer(dir string) peer {
	return peer{
		name: "Bergamot", script: "bench/bergamot_peer.py", model: dir, searchLines: 1000,
		bulk: []settings{
			bergamotSettings(cores(), 1024, "int8shiftAlphaAll"),
			bergamotSettings(cores(), 384, "int8shiftAlphaAll"),
		},
		idle: []settings{
			bergamotSettings(1, 256, "int8shiftAlphaAll"),
			bergamotSettings(1, 256, "int8"),
		},
	}
}

func ctranslate2Settings(interThreads, intraThreads, batch int, unit string) settings {
	return settings{"inter_threads": interThreads, "intra_threads": intraThreads, "batch": batch, "unit": unit}
}

func ctranslate2Peer(dir string) peer {
	return peer{
		name: "CTranslate2", script: "bench/ctranslate2_peer.py", model: dir, searchLines: 384,
		bulk: []settings{
			ctranslate2Settings(cores(), 1, 64, "examples"),
			ctranslate2Settings(cores(), 1, 2048, "tokens"),
		},
		idle: []settings{
			ctranslate2Settings(1, cores(), 1, "examples"),
			ctranslate2Settings(1, 1, 1, "examples"),
		},
	}
}

// startForBulk starts the task's peer with the settings that give the most sentences a second.
func (b bench) startForBulk(ctx context.Context, t task) (*peerProcess, error) {
	return b.startBest(ctx, t.peer, t.peer.bulk, "bulk", func(p *peerProcess) (float64, error) {
		result, err := p.bulk(sample(t.corpus, t.peer.searchLines))
		return 1000 / result.perSecond, err
	})
}

// startForIdle starts the task's peer with the settings that give the least latency.
func (b bench) startForIdle(ctx context.Context, t task) (*peerProcess, error) {
	return b.startBest(ctx, t.peer, t.peer.idle, "idle", func(p *peerProcess) (float64, error) {
		times, err := timeEach(sample(t.shortSentences(0), searchSentences), p.timeOne)
		if err != nil {
			return 0, err
		}
		return median(times), nil
	})
}

// startBest starts the peer with the candidate that takes the least time for a sentence. These
// runs do not count toward the results, because the best of several is partly luck.
func (b bench) startBest(ctx context.Context, p peer, candidates []settings, use string,
	milliseconds func(*peerProcess) (float64, error),
) (*peerProcess, error) {
	best, least := candidates[0], math.Inf(1)
	if !b.search {
		candidates = nil
	}
	for _, s := range candidates {
		process, err := b.startPeer(ctx, p, s)
		if err != nil {
			return nil, err
		}
		took, err := milliseconds(process)
		process.stop()
		if err != nil {
			return nil, err
		}
		log.Printf("%s, %s, with %s: %.2f ms a sentence", p.name, use, s, took)
		if took < least {
			best, least = s, took
		}
	}
	log.Printf("%s, %s, uses %s", p.name, use, best)
	return b.startPeer(ctx, p, best)
}
