package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tarry/tarry/internal/child"
)

// The exit statuses of tarry_engine/errors.py.
const (
	exitUnsupportedModel = 10
	exitDownloadFailed   = 11
	exitDiskFull         = 12
	exitConverterNeeded  = 13
)

var errConverterNeeded = errors.New("it needs PyTorch and Transformers")

// prepareModel makes CTranslate2's copy of m. It uses the converter's environment, which is large,
// only if the attempt in env reports that it is needed.
func (s *setup) prepareModel(ctx context.Context, env environment, m model) error {
	if m.onHub {
		s.report("Downloading %s from Hugging Face", m.from)
	} else {
		s.report("Reading the model in %s", m.from)
	}
	err := s.prepareIn(ctx, env, m)
	if !errors.Is(err, errConverterNeeded) {
		return err
	}
	if _, found := s.findEnvironment(converterPackages); !found && s.Offline {
		return s.refuseOffline("converting " + m.from + " needs PyTorch and Transformers")
	}
	env, err = s.ensureEnvironment(ctx, converterPackages)
	if err != nil {
		return err
	}
	return s.prepareIn(ctx, env, m)
}

func (s *setup) prepareIn(ctx context.Context, env environment, m model) error {
	argv := append(s.engineCommand(env), "prepare", "--name", m.origin, "--revision", m.revision)
	if m.onHub {
		argv = append(argv, "--hub")
	}
	return install(m.ctranslate2Dir, func(dir, _ string) error {
		cmd := child.Command(ctx, argv[0], append(argv[1:], "--output", dir)...)
		// Plain HTTP writes only to dir, and reports a full disk by its errno. The hub's
		// other transport is native code with a cache directory of its own.
		cmd.Env = append(cmd.Environ(), "HF_HUB_DISABLE_XET=1")
		cmd.Stdout = s.Progress
		return s.explainPrepare(env, m, run(cmd))
	})
}

// explainPrepare adds advice to a failure of the prepare command.
func (s *setup) explainPrepare(env environment, m model, err error) error {
	failure, ok := errors.AsType[*childError](err)
	if !ok {
		return err
	}
	// With any of the statuses above, the command's last line is the cause.
	cause := failure.output[strings.LastIndexByte(failure.output, '\n')+1:]
	switch failure.status {
	case exitUnsupportedModel:
		return fmt.Errorf("the model %s cannot be used: %s; the built-in engine takes T5, OPUS-MT, M2M-100 and NLLB, "+
			"as checkpoints or converted for CTranslate2, Argos packages, and Bergamot's folders", m.from, cause)
	case exitConverterNeeded:
		return fmt.Errorf("the model %s cannot be converted in %s: %w", m.from, env, errConverterNeeded)
	case exitDownloadFailed:
		return downloadFailed(m, errors.New(cause))
	case exitDiskFull:
		return s.diskFull(cause)
	default:
		return fmt.Errorf("preparing the model %s: %w\nIf the Python packages are damaged, "+
			"remove %s and try again", m.from, err, env)
	}
}
