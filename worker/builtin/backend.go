package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// The values of [Config.Backend].
const (
	BackendAuto        = "auto"
	BackendNative      = "native"
	BackendCTranslate2 = "ctranslate2"
)

// chooseBackends sets each model's backend, and prepares those that the native one gets.
// The two go together because only a hub model's own files tell its family.
func (s *setup) chooseBackends(ctx context.Context) error {
	for i, m := range s.models {
		backend, err := s.chooseBackend(ctx, m)
		if err != nil {
			return err
		}
		s.models[i].backend = backend
	}
	return s.expandFirefox(ctx)
}

func (s *setup) chooseBackend(ctx context.Context, m model) (string, error) {
	feature := s.ctranslate2OnlyFeature(m)
	switch {
	case m.nativeOnly && s.Backend == BackendCTranslate2:
		return "", fmt.Errorf("only the native backend can read the model %s: leave out --backend ctranslate2", m.from)
	case m.nativeOnly && feature != "":
		return "", fmt.Errorf("only the native backend can read the model %s, and it does not support %s", m.from, feature)
	case m.nativeOnly:
		return BackendNative, nil
	case s.Backend == BackendNative && feature != "":
		return "", fmt.Errorf("the native backend does not support %s, so the model %s needs --backend auto or ctranslate2",
			feature, m.name)
	case s.Backend == BackendCTranslate2, feature != "", s.prefersGPU(m):
		return BackendCTranslate2, nil
	}

	err := s.ensureNative(ctx, m)
	switch {
	case err == nil:
		return BackendNative, nil
	case s.Backend == BackendNative, ctx.Err() != nil:
		return "", err
	case errors.Is(err, errNotNative):
		return BackendCTranslate2, nil
	case s.hasCTranslate2Copy(m):
		// An older release's cache has only this copy, and must go on serving.
		s.report("CTranslate2's copy of %s is used, since the faster native backend is not set up: %v", m.from, err)
		return BackendCTranslate2, nil
	default:
		return "", err
	}
}

// ctranslate2OnlyFeature names a setting of m that the native backend lacks. It returns "" if there is none.
func (s *setup) ctranslate2OnlyFeature(m model) string {
	switch {
	case m.beam > 1:
		return fmt.Sprintf("a beam of %d", m.beam)
	case s.Device == "cuda":
		return "--device cuda"
	case s.ComputeType != "int8":
		return "--compute-type " + s.ComputeType
	default:
		return ""
	}
}

// prefersGPU reports whether m goes to CTranslate2, which may find a GPU. A driver alone is
// not enough: many machines have one, and their first start should not need Python.
func (s *setup) prefersGPU(m model) bool {
	if s.Backend != BackendAuto || s.Device != "auto" || !s.gpuDriver {
		return false
	}
	_, installed := s.findEnvironment(enginePackages)
	return installed && (!s.Offline || !m.needsCTranslate2Copy())
}

func (s *setup) hasCTranslate2Copy(m model) bool {
	_, installed := s.findEnvironment(enginePackages)
	return installed && !m.needsCTranslate2Copy()
}

// hasGPUDriver reports whether NVIDIA's driver is there, and the user has not hidden its GPUs.
func hasGPUDriver() bool {
	visible, set := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	if set && (visible == "" || visible == "-1") {
		return false
	}
	return exists("/dev/nvidiactl") || // Linux.
		exists("/usr/lib/wsl/lib/libcuda.so.1") || // Linux under Windows.
		exists(filepath.Join(os.Getenv("SystemRoot"), "System32", "nvcuda.dll"))
}

// groupByBackend divides models among engines. The first model that serves a pair is its
// default, so only neighbours share an engine. Those of ModelDir are first sorted by backend,
// so that they take at most two.
func groupByBackend(models []model) [][]model {
	var ordered, last []model
	for _, m := range models {
		if m.onDemand && m.backend == BackendCTranslate2 {
			last = append(last, m)
		} else {
			ordered = append(ordered, m)
		}
	}
	var groups [][]model
	for _, m := range slices.Concat(ordered, last) {
		if len(groups) == 0 || groups[len(groups)-1][0].backend != m.backend {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], m)
	}
	return groups
}
