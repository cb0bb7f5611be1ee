package job

import (
	"github.com/prometheus/client_golang/prometheus"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/jobspec"
)

// outcomes are the states that a run can end in, as labels.
var outcomes = map[tarryv1.RunState]string{
	tarryv1.RunState_RUN_STATE_COMPLETED: "completed",
	tarryv1.RunState_RUN_STATE_FAILED:    "failed",
	tarryv1.RunState_RUN_STATE_CANCELLED: "cancelled",
	tarryv1.RunState_RUN_STATE_DROPPED:   "dropped",
}

func newRunCounter(jobs []*jobspec.Job) *prometheus.CounterVec {
	runs := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "tarry_job_runs_total",
		Help: "Runs of jobs that have ended.",
	}, []string{"job_name", "outcome"}) // Prometheus reserves the label "job".
	for _, spec := range jobs {
		for _, outcome := range outcomes {
			runs.WithLabelValues(spec.Name, outcome)
		}
	}
	return runs
}

// Metrics counts the runs that this manager has ended, and says which jobs' state it cannot use.
func (m *Manager) Metrics() prometheus.Collector {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.runs)
	for _, spec := range m.cfg.Jobs {
		registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name:        "tarry_job_state_unusable",
			Help:        "1 if a job cannot run because its state is damaged or too new.",
			ConstLabels: prometheus.Labels{"job_name": spec.Name},
		}, func() float64 {
			if m.stateErr(spec.Name) != nil {
				return 1
			}
			return 0
		}))
	}
	return registry
}
