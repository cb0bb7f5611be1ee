package native

import (
	"context"

	"github.com/tarry/tarry/internal/native/kernel"
	"github.com/tarry/tarry/worker"
)

// A slot is free again only when its whole batch is answered. Several slots of small batches
// therefore keep a core's rows filled, while all other work waits in the scheduler's heap.
const (
	slotsPerCore   = 4
	batchSentences = maxRows / slotsPerCore
	// slowBatchSentences is for the kernel in plain Go. That takes seconds for a sentence, so
	// with full lanes a batch would outlast the pool's timeout.
	slowBatchSentences = 2
	// batchBytes keeps what the slots hold near a lane's maxSourceTokens, when sentences are long.
	batchBytes = 2560
	// These take work that passes the rows of the other slots.
	expressSlotsPerCore  = 2
	reservedSlotsPerCore = 2
)

// New returns an engine that runs in this process. Its cores are goroutines that never
// block under load, which delays the process's others. [Serve] avoids that.
func New(name string, cfg Config) worker.Engine { return engine{name: name, cfg: cfg} }

type engine struct {
	name string
	cfg  Config
}

func (e engine) Name() string { return e.name }

func (e engine) Run(ctx context.Context, ready func(worker.Offer)) error {
	kernels, err := kernel.Default()
	if err != nil {
		return err
	}
	t, err := newTranslator(e.cfg)
	if err != nil {
		return err
	}
	cores, sentences := len(t.cores), batchSentences
	if kernels.Name() == kernel.PlainGo {
		sentences = slowBatchSentences
	}
	ready(worker.Offer{
		Slots:          slotsPerCore * cores,
		ExpressSlots:   expressSlotsPerCore * cores,
		ReservedSlots:  reservedSlotsPerCore * cores,
		BatchSentences: sentences,
		BatchBytes:     batchBytes,
		Models:         t.models.offered,
		Backend:        "native",
		Kernel:         kernels.Name(),
		Translate:      t.translateBatch,
	})
	return t.run(ctx)
}

func (t *translator) translateBatch(ctx context.Context, b *worker.Batch) error {
	requests := make([]request, len(b.Items))
	for i, item := range b.Items {
		requests[i] = request{Item: item, patience: b.Patience[i]}
	}
	return t.translate(ctx, b.Model, requests, b.Cancelled(), func(item int, r result) {
		_ = b.Answer(item, r.Result) // It fails only once the pool has taken the batch back.
	})
}
