package job

import (
	"context"
	"fmt"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/internal/jobspec"
)

// terms are the glossaries that a run uses for one target: the job's, and the server's.
type terms struct {
	job *glossary.Glossary // nil if it has none
	// Each digest is empty if there is no such glossary.
	jobDigest, serverDigest string
}

// loadTerms reads the job's glossary afresh for each run, and returns the terms by target.
func loadTerms(ctx context.Context, c *client.Client, spec *jobspec.Job) (map[string]terms, error) {
	status, err := c.Status(ctx)
	if err != nil {
		return nil, err
	}
	file, err := spec.LoadGlossary()
	if err != nil {
		return nil, err
	}
	byTarget, digest := make(map[string]terms), file.Digest()
	for _, target := range spec.Targets {
		forTarget, _ := file.For(spec.Source, target) // LoadGlossary has checked the columns.
		byTarget[target] = terms{job: forTarget, jobDigest: digest, serverDigest: status.GetGlossaryDigest()}
	}
	return byTarget, nil
}

// forRequest returns nil, and not an interface that holds nil, if the job has no glossary.
func (t terms) forRequest() client.Glossary {
	if t.job == nil {
		return nil
	}
	return t.job
}

// digest changes with any term. It is empty if there are no glossaries.
func (t terms) digest() string {
	if t.jobDigest == "" && t.serverDigest == "" {
		return ""
	}
	return digestOf(t.jobDigest + "," + t.serverDigest)
}

// digestFor changes with any term that can affect a sentence, and is empty if none can. The
// server does not tell its terms, so all of those count.
func (t terms) digestFor(sentence string) string {
	var found []client.Term
	if t.job != nil {
		found = t.job.Lookup(sentence)
	}
	if len(found) == 0 && t.serverDigest == "" {
		return ""
	}
	return digestOf(fmt.Sprintf("%q %s", found, t.serverDigest))
}
