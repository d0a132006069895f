// Package outline chooses what a person is shown of a review. The terminal and the window
// each draw all of an Outline, so neither shows what the other leaves out.
package outline

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"reeve/internal/core/review"
	"reeve/internal/hosts"
)

// An Outline is the parts of a review.
type Outline struct {
	Title    string
	Lines    []review.Line // what was asked for and what goes; then the dependencies, if they are few
	Warnings []string
	Groups   []Group // the dependencies, if they are many
	Summary  string  // without Lines, it may be a diff
}

// A Group is dependencies that move in the same way.
type Group struct {
	Title string // "Comes with it (236)"
	Lines []review.Line
}

// Of outlines a review, on the machine that it is for.
func Of(r review.Review) Outline {
	main, dependencies := r.Split()
	o := Outline{Title: r.Title, Lines: main, Warnings: r.Warnings, Summary: summary(r)}
	for _, group := range [][2]string{{"-", "Goes with it"}, {"+", "Comes with it"}, {"~", "Upgraded for it"}} {
		lines := slices.DeleteFunc(slices.Clone(dependencies), func(line review.Line) bool { return line.Mark != group[0] })
		if len(lines) > 0 {
			o.Groups = append(o.Groups, Group{fmt.Sprintf("%s (%d)", group[1], len(lines)), lines})
		}
	}
	return o
}

// summary also says how much is free on the disk that a change would fill.
func summary(r review.Review) string {
	var disk unix.Statfs_t
	if unix.Statfs(hosts.This().Store, &disk) != nil {
		return r.Summary
	}
	return r.SummaryWith(int64(disk.Bavail) * int64(disk.Bsize))
}
