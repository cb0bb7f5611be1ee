package job

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
)

func TestRunsAreCountedAsTheyEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Of the triggers at hours 3, 6, 9 and 12, the first takes until hour 10.
		h := startScheduled(t, "prefer-old", "{mode: full, every: 3h}", files{"en/a": "A slow one"})
		time.Sleep(13 * time.Hour)
		synctest.Wait()
		must(0, h.Close())
		const want = `
# HELP tarry_job_runs_total Runs of jobs that have ended.
# TYPE tarry_job_runs_total counter
tarry_job_runs_total{job_name="docs",outcome="cancelled"} 1
tarry_job_runs_total{job_name="docs",outcome="completed"} 1
tarry_job_runs_total{job_name="docs",outcome="dropped"} 2
tarry_job_runs_total{job_name="docs",outcome="failed"} 0
`
		if err := testutil.CollectAndCompare(h.Metrics(), strings.NewReader(want), "tarry_job_runs_total"); err != nil {
			t.Error(err)
		}
	})
}
