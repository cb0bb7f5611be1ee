package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/tarry/tarry/internal/load"
)

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printMessage(w io.Writer, message proto.Message) error {
	_, err := fmt.Fprintln(w, protojson.MarshalOptions{EmitDefaultValues: true}.Format(message))
	return err
}

func newBar(w io.Writer, total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionThrottle(50*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)...)
}

// percentiles returns the cells under the headings P50, P95, P99 and MAX.
func percentiles(s load.Summary) string {
	var cells []string
	for _, ms := range []float64{s.P50, s.P95, s.P99, s.Max} {
		switch {
		case s.Count == 0:
			cells = append(cells, "-")
		case ms < 10:
			cells = append(cells, fmt.Sprintf("%.1f ms", ms))
		case ms < 1000:
			cells = append(cells, fmt.Sprintf("%.0f ms", ms))
		default:
			cells = append(cells, fmt.Sprintf("%.1f s", ms/1000))
		}
	}
	return strings.Join(cells, "\t")
}
