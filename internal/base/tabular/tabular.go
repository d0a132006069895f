// Package tabular lines up the cells of a table as text. Each row has a cell at least.
package tabular

import (
	"fmt"
	"unicode/utf8"

	"reeve/internal/base/plain"
)

// Widths returns the width of each column, in characters. A row's last cell is in none.
func Widths(rows [][]string) map[int]int {
	widths := map[int]int{}
	for _, cells := range rows {
		for i, cell := range cells[:len(cells)-1] {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	return widths
}

// Lines returns each row as the cells that lead it, lined up, and its last cell.
func Lines(rows [][]string) (lines [][2]string) {
	widths := Widths(rows)
	for _, cells := range rows {
		lead, last := "", len(cells)-1
		for i, cell := range cells[:last] {
			lead += fmt.Sprintf("%-*s  ", widths[i], cell)
		}
		lines = append(lines, [2]string{lead, cells[last]})
	}
	return lines
}

// leastRoom is the width below which a last cell says too little, and gets a line of its own.
const leastRoom = 24

// Fit cuts a line's last cell to a screen of that width.
func Fit(lead, last string, width int) string {
	if room := width - utf8.RuneCountInString(lead); room >= leastRoom {
		return lead + plain.Clip(last, room)
	}
	return plain.Clip(lead, width) + "\n  " + plain.Clip(last, width-2)
}
