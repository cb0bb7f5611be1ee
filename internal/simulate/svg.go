package simulate

import (
	"fmt"
	"html"
	"strings"
)

// The picture's layout, in pixels.
const (
	svgLeft, svgPlot, svgRight = 90, 720, 90
	svgRow, svgBar             = 20, 15
)

const svgStyle = `text{font:12px sans-serif;fill:#444} .title{font-weight:bold;font-size:14px;fill:#111} .tick{fill:#e2e2e2}
.completed{fill:#0072b2} .cancelled{fill:#d55e00} .unfinished{fill:#a6cee3} .waiting{fill:#e6b422} .dropped{fill:#666}`

// SVG draws the timelines one below the other.
func SVG(timelines []Timeline) string {
	c := canvas{used: make(map[Mark]bool)}
	for _, t := range timelines {
		c.timeline(t)
	}
	c.y += svgRow / 2
	x := svgLeft
	for _, mark := range []Mark{Completed, Cancelled, Unfinished, Waiting, Dropped} {
		if c.used[mark] {
			c.rect(string(mark), x, c.y, 12, 12)
			c.text("", x+17, c.y+10, string(mark))
			x += 110
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">
<style>%s</style>
<rect width="100%%" height="100%%" fill="#fff"/>
%s</svg>
`, svgLeft+svgPlot+svgRight, c.y+svgRow+4, svgStyle, c.String())
}

type canvas struct {
	strings.Builder
	y    int // where the next line starts
	used map[Mark]bool
}

func (c *canvas) rect(class string, x, y, width, height int) {
	fmt.Fprintf(c, `<rect class="%s" x="%d" y="%d" width="%d" height="%d"/>`+"\n", class, x, y, width, height)
}

func (c *canvas) text(class string, x, y int, s string) {
	if s != "" {
		fmt.Fprintf(c, `<text class="%s" x="%d" y="%d">%s</text>`+"\n", class, x, y, html.EscapeString(s))
	}
}

func (c *canvas) timeline(t Timeline) {
	c.text("title", 10, c.y+svgRow, t.Title)
	c.y += svgRow + 8
	height := len(t.Rows) * svgRow
	for _, tick := range t.ticks() {
		x := svgLeft + t.place(tick, svgPlot)
		c.rect("tick", x, c.y, 1, height+12)
		c.text("", x+4, c.y+height+10, t.label(tick))
	}
	for _, row := range t.Rows {
		c.text("", 20, c.y+svgBar-3, row.Label)
		c.text("", svgLeft+svgPlot+6, c.y+svgBar-3, row.note())
		for _, bar := range row.Bars {
			from, to := svgLeft+t.place(bar.From, svgPlot), svgLeft+t.place(bar.To, svgPlot)
			switch {
			case bar.Mark != Waiting:
				c.rect(string(bar.Mark), from, c.y, max(to-from-2, 3), svgBar) // the gap tells runs apart
			case bar.Level > 0 && to > from:
				level := max(svgBar*bar.Level/row.Peak, 1)
				c.rect(string(bar.Mark), from, c.y+svgBar-level, to-from, level)
			default:
				continue
			}
			c.used[bar.Mark] = true
		}
		c.y += svgRow
	}
	c.y += svgRow
}
