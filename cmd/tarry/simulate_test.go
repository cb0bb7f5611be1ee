package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSimulatePrintsOneObjectForAPolicyAndFiveWithout(t *testing.T) {
	const weekend = "simulate --every 3h --takes 7h --for 48h --json"
	var one map[string]any
	var five []map[string]any
	errOne := json.Unmarshal([]byte(tarry(t, "", strings.Fields(weekend+" --policy wait --max-waiting 5")...).stdout), &one)
	errFive := json.Unmarshal([]byte(tarry(t, "", strings.Fields(weekend)...).stdout), &five)
	if errOne != nil || errFive != nil || len(five) != 5 || five[4]["completed"] != 14.0 {
		t.Fatalf("got %v, %v, %v", errOne, errFive, five)
	}
	for key, want := range map[string]float64{"started": 7, "completed": 6, "cancelled": 0, "dropped": 4, "waiting": 5, "hours_left": 36} {
		if one[key] != want {
			t.Errorf("%s = %v, want %v", key, one[key], want)
		}
	}
}

func TestTheWeekendPictureInTheDocsIsCurrent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "weekend.svg")
	out := tarry(t, "", "simulate", "--every=3h", "--takes=7h", "--for=48h", "--svg", path)
	expectParts(t, out.stdout, "[xxxxx[xxxxx", "warning: prefer-new: its runs never complete", "warning: wait, 100 places: its backlog only grows")
	want, _ := os.ReadFile("../../docs/weekend.svg")
	expectFile(t, path, string(want))
}

func TestTheShippedExampleIsValidAndSimulates(t *testing.T) {
	const example = "../../examples/weekly.yaml"
	t.Setenv("TARRY_STATE_DIR", t.TempDir())
	tarry(t, "", "check", example).expect(t, 0, example+" is valid, with 1 job.\n")
	expectParts(t, tarry(t, "", "simulate", "--config", example, "--for=365d").stdout, "docs (prefer-old)", "full, estimated 7h")
	expectParts(t, tarry(t, "", "simulate", "--config", example, "--policy=prefer-new").stdout, "its full runs never complete")
}

func TestSimulateTrafficComparesOrdersAndSizesTheSlots(t *testing.T) {
	out := tarry(t, "", "simulate", "--class=patience=-1,rate=1", "--class=patience=5,rate=44", "--batch-sentences=1", "--batch-cost=100ms", "--for=1m")
	expectParts(t, out.stdout, "-1        patience", "-1        fifo", "5         strict", "do 20.0 sentences a second", "at least 5 slots")
}

func TestSimulateRefusesWithTheCause(t *testing.T) {
	inFolder(t, map[string]string{"c.yaml": jobYAML("prefer-old", "{mode: full, every: 1h}")})
	for args, want := range map[string]string{
		"":                     "say what to simulate",
		"--every=3h":           "go together",
		"--every=3h --takes=0": "above zero",
		"--every=3h --takes=7h --policy=parallel": "a limit above 1",
		"--every=3h --takes=7h --policy=skip":     "is not prefer-new",
		"--every=3h --takes=7h --config=c.yaml":   "neither --class nor --config",
		"--class=rate=1":                          "--batch-cost",
		"--config=c.yaml":                         `no estimate such as "takes: 2h"`,
	} {
		tarry(t, "", append([]string{"simulate"}, strings.Fields(args)...)...).expect(t, 1, "", want)
	}
}
