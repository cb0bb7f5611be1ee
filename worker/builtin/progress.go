package builtin

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A progress shows how far a download is: as a bar on a terminal, and elsewhere as a line
// for each fifth, which suits a log.
type progress struct {
	w           io.Writer
	terminal    bool
	bar         *progressbar.ProgressBar // It is made once the size is known.
	fifthsShown int64
}

func newProgress(w io.Writer) *progress {
	file, ok := w.(*os.File)
	return &progress{w: w, terminal: ok && term.IsTerminal(int(file.Fd()))}
}

func (p *progress) update(done, total int64) {
	switch {
	case p.terminal:
		if p.bar == nil {
			p.bar = progressbar.NewOptions64(total,
				progressbar.OptionSetWriter(p.w),
				progressbar.OptionShowBytes(true),
				progressbar.OptionShowCount(),
				progressbar.OptionSetSpinnerChangeInterval(0),
				progressbar.OptionThrottle(100*time.Millisecond),
				progressbar.OptionClearOnFinish(),
			)
		}
		_ = p.bar.Set64(done)
	case total > 0 && 5*done/total > p.fifthsShown:
		p.fifthsShown = 5 * done / total
		fmt.Fprintf(p.w, "  %s of %s\n", humanize.Bytes(uint64(done)), humanize.Bytes(uint64(total)))
	}
}

func (p *progress) close() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
