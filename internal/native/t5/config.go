package t5

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tarry/tarry/internal/native/weights"
)

// ErrUnsupported means that a checkpoint is well formed, but not a T5 which translates
// and which the native engine runs.
var ErrUnsupported = errors.New("not a T5 model that the native engine runs")

const (
	maxJSONBytes  = 16 << 20
	maxLayers     = 128
	maxDim        = 1 << 16
	maxHeads      = 256
	maxVocabulary = 1 << 20
	maxPositions  = 1 << 14
)

var taskName = regexp.MustCompile(`^translation_([a-z]{2,3})_to_([a-z]{2,3})$`)

// A Config is what a checkpoint's config.json says.
type Config struct {
	// Tasks are the translations that the model was trained on, sorted by language.
	Tasks []Task
	// MaxTokens bounds a source and a translation.
	MaxTokens int

	architecture
}

// A Task is a pair of languages, and the text before a source that asks for it.
type Task struct{ Source, Target, Prefix string }

type architecture struct {
	Vocabulary    int     `json:"vocab_size"`
	Dim           int     `json:"d_model"`
	HeadDim       int     `json:"d_kv"`
	HiddenDim     int     `json:"d_ff"`
	Heads         int     `json:"num_heads"`
	EncoderLayers int     `json:"num_layers"`
	DecoderLayers int     `json:"num_decoder_layers"`
	Buckets       int     `json:"relative_attention_num_buckets"`
	MaxDistance   int     `json:"relative_attention_max_distance"`
	NormEpsilon   float32 `json:"layer_norm_epsilon"`
	FeedForward   string  `json:"feed_forward_proj"`
	Tied          bool    `json:"tie_word_embeddings"`
	ScaleOutput   *bool   `json:"scale_decoder_outputs"`
	Start         int     `json:"decoder_start_token_id"`
	End           int     `json:"eos_token_id"`
}

// ReadConfig reads the configuration of a checkpoint, converted or not.
func ReadConfig(dir string) (*Config, error) {
	path := filepath.Join(dir, ConfigFile)
	data, err := weights.ReadFile(path, maxJSONBytes)
	if err != nil {
		return nil, err
	}
	config, err := parseConfig(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

func parseConfig(data []byte) (*Config, error) {
	// The type comes first, because other families give the same keys other types of value.
	var family struct {
		Type string `json:"model_type"`
	}
	if err := json.Unmarshal(data, &family); err != nil {
		return nil, err
	}
	if family.Type != "t5" {
		return nil, fmt.Errorf("%w: its model_type is %.40q", ErrUnsupported, family.Type)
	}

	var fields struct {
		architecture
		Positions    int                        `json:"n_positions"`
		MaxPositions int                        `json:"max_position_embeddings"`
		Tasks        map[string]json.RawMessage `json:"task_specific_params"`
	}
	// Checkpoints leave out what they share with t5-small, so its values are the defaults.
	fields.architecture = architecture{
		Vocabulary: 32128, Dim: 512, HeadDim: 64, HiddenDim: 2048, Heads: 8, EncoderLayers: 6,
		Buckets: 32, MaxDistance: 128, NormEpsilon: 1e-6, FeedForward: "relu", Tied: true, End: 1,
	}
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	fields.DecoderLayers = cmp.Or(fields.DecoderLayers, fields.EncoderLayers)

	tasks, err := parseTasks(fields.Tasks)
	if err != nil {
		return nil, err
	}
	config := &Config{
		Tasks:        tasks,
		MaxTokens:    cmp.Or(fields.MaxPositions, fields.Positions, 512),
		architecture: fields.architecture,
	}
	return config, config.check()
}

func parseTasks(params map[string]json.RawMessage) ([]Task, error) {
	var tasks []Task
	for _, name := range slices.Sorted(maps.Keys(params)) {
		match := taskName.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		var task struct{ Prefix *string }
		if err := json.Unmarshal(params[name], &task); err != nil || task.Prefix == nil {
			return nil, fmt.Errorf("%w: its task %s has no prefix", ErrUnsupported, name)
		}
		tasks = append(tasks, Task{Source: match[1], Target: match[2], Prefix: *task.Prefix})
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("%w: it names no language pair: task_specific_params needs an entry "+
			"such as translation_en_to_de, with a prefix", ErrUnsupported)
	}
	return tasks, nil
}

func (c *Config) check() error {
	if c.FeedForward != "relu" && !c.gated() {
		return fmt.Errorf("%w: its feed_forward_proj is %.40q", ErrUnsupported, c.FeedForward)
	}
	for _, size := range []struct {
		name             string
		value, low, high int
	}{
		{"vocab_size", c.Vocabulary, 1, maxVocabulary},
		{"d_model", c.Dim, 1, maxDim},
		{"d_ff", c.HiddenDim, 1, maxDim},
		{"num_heads", c.Heads, 1, maxHeads},
		{"d_kv", c.HeadDim, 1, maxDim / max(c.Heads, 1)},
		{"num_layers", c.EncoderLayers, 1, maxLayers},
		{"num_decoder_layers", c.DecoderLayers, 1, maxLayers},
		{"relative_attention_num_buckets", c.Buckets, 4, maxPositions},
		{"relative_attention_max_distance", c.MaxDistance, c.Buckets/2 + 1, maxPositions},
		{"n_positions", c.MaxTokens, 2, maxPositions},
		{"decoder_start_token_id", c.Start, 0, c.Vocabulary - 1},
		{"eos_token_id", c.End, 0, c.Vocabulary - 1},
	} {
		if size.value < size.low || size.value > size.high {
			return fmt.Errorf("%s is %d, not between %d and %d", size.name, size.value, size.low, size.high)
		}
	}
	if c.NormEpsilon <= 0 {
		return fmt.Errorf("layer_norm_epsilon is %g, which is not positive", c.NormEpsilon)
	}
	return nil
}

func (a architecture) gated() bool { return a.FeedForward == "gated-gelu" }

// outputScale multiplies the decoder's last state. Transformers 5 writes
// scale_decoder_outputs. Before it, tied embeddings implied the scale.
func (a architecture) outputScale() float32 {
	if *cmp.Or(a.ScaleOutput, &a.Tied) {
		return float32(1 / math.Sqrt(float64(a.Dim)))
	}
	return 1
}
