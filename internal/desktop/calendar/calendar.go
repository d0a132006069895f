// Package calendar hands an event to the person's calendar application, as an
// iCalendar file.
package calendar

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/desktop/session"
)

// Prepare places a valid event on the local clock, and finds the application.
func Prepare(ctx context.Context, event action.Calendar, person session.Person) (*session.Task, error) {
	start, err := resolve(event.Start, time.Local, person)
	if err != nil {
		return nil, err
	}
	end := start.Add(time.Duration(event.Minutes) * time.Minute)
	desktop := session.Find(ctx)
	if desktop["XDG_RUNTIME_DIR"] == "" || !desktop.Graphical() {
		return nil, session.Lacks("cannot add the event: you have no desktop session on this machine")
	}
	out, err := desktop.Command("xdg-mime", "query", "default", "text/calendar").Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot find your calendar application: %w", err)
	}
	application := strings.TrimSuffix(plain.Clip(string(out), 80), ".desktop")
	if application == "" {
		return nil, session.Lacks("cannot add the event: no application opens calendar files").
			Then("Install one, for example with `reeve install gnome-calendar`.")
	}

	until := end.Format("15:04 MST")
	if end.Day() != start.Day() {
		until = end.Format(longForm)
	}
	lines := []string{fmt.Sprintf("%s to %s (%d minutes)", start.Format(longForm), until, event.Minutes)}
	if start.Before(time.Now()) {
		lines = append(lines, "That time has passed.")
	}
	return &session.Task{
		Title: fmt.Sprintf("Add “%s” to your calendar", event.Title),
		Lines: append(lines, fmt.Sprintf("It opens in %s, where you finish adding it.", application)),
		Do: func(context.Context) (string, error) {
			path, err := write(filepath.Join(desktop["XDG_RUNTIME_DIR"], "reeve-calendar"), event.Title, start, end)
			if err != nil {
				return "", err
			}
			if err := desktop.Launch("xdg-open", path); err != nil {
				return "", fault.Failed("cannot open the event in %s: %w", application, err).
					Then("You can import %s yourself until you log out.", path)
			}
			return fmt.Sprintf("Handed “%s” to %s.", event.Title, application), nil
		},
	}, nil
}

const longForm = "Monday 2 January 2006, 15:04 MST"

// A moment is one of the instants at which a clock shows some time.
type moment struct{ time.Time }

func (m moment) String() string { return m.Format("15:04 MST (UTC-07:00)") }

// resolve returns the instant at which the zone's clocks show local. A clock
// change can leave none, or two, and then the person chooses.
func resolve(local string, zone *time.Location, person session.Person) (time.Time, error) {
	wall, err := time.Parse(action.LocalTime, local)
	if err != nil {
		return time.Time{}, err
	}
	var moments []moment
	for _, around := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(around).In(zone).Zone()
		m := moment{wall.Add(-time.Duration(offset) * time.Second).In(zone)}
		if m.Format(action.LocalTime) == local && !slices.Contains(moments, m) {
			moments = append(moments, m)
		}
	}
	if len(moments) == 0 {
		return time.Time{}, fault.Usage("cannot add the event: the clocks go forward and skip %s", wall.Format("15:04 on 2 January 2006")).
			Then("Choose another time.")
	}
	if moments[0].Year() < 1 || moments[0].Year() > 9998 {
		return time.Time{}, fault.Usage("cannot add the event: a calendar file cannot hold the year %d", wall.Year())
	}
	chosen, err := session.Pick(person, "The clocks go back that day, so the time comes twice. Which one?", moments, session.Same)
	return chosen.Time, err
}

// write puts the event in a new private file in dir. Its times are in UTC,
// which every application reads without a table of zones.
func write(dir, title string, start, end time.Time) (string, error) {
	if err := durable.Mkdir(dir, 0o700); err != nil {
		return "", fmt.Errorf("cannot write the event: %w", err)
	}
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || !session.Owns(info) || info.Mode().Perm() != 0o700 {
		return "", fault.Failed("cannot write the event: %s is not a private folder of yours", dir).Then("Move it away and try again.")
	}
	id := rand.Text()
	file := ics.NewCalendar()
	file.SetProductId("-//reeve//reeve " + layout.Version + "//EN")
	event := file.AddEvent(id)
	event.SetDtStampTime(time.Now())
	event.SetStartAt(start)
	event.SetEndAt(end)
	event.SetSummary(title)
	path := filepath.Join(dir, id+".ics")
	return path, durable.Write(path, []byte(file.Serialize(ics.WithNewLineWindows)), 0o600)
}
