package hub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultEndpoint     = "https://huggingface.co"
	defaultStallTimeout = 30 * time.Second
)

// settings are what the environment says about reaching the hub.
type settings struct {
	endpoint string
	token    string
	offline  bool
	// stallTimeout bounds the wait for the next bytes, and not a whole download.
	stallTimeout time.Duration
}

func readSettings() settings {
	s := settings{
		endpoint:     strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), defaultEndpoint), "/"),
		token:        readToken(),
		offline:      isTrue(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE"))),
		stallTimeout: defaultStallTimeout,
	}
	seconds, err := strconv.ParseInt(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 10, 32)
	if err == nil && seconds > 0 {
		s.stallTimeout = time.Duration(seconds) * time.Second
	}
	return s
}

func (s settings) stallError() error {
	return fmt.Errorf("nothing arrived for %v (HF_HUB_DOWNLOAD_TIMEOUT sets the seconds)", s.stallTimeout)
}

// readToken returns the token in the environment, or else the one that `hf auth login` saved.
func readToken() string {
	if isTrue(os.Getenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
		return ""
	}
	token := cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"))
	if token == "" {
		saved, _ := os.ReadFile(tokenPath()) // Most users have none.
		token = string(saved)
	}
	return strings.TrimSpace(token)
}

// tokenPath is under ~/.cache on every system, as it is for the hub's own client.
func tokenPath() string {
	home, _ := os.UserHomeDir()
	caches := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	hubHome := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(caches, "huggingface"))
	return cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(hubHome, "token"))
}

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(value))
}
