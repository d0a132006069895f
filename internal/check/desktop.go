package check

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/catalogue/wanted"
	"reeve/internal/core/action"
	"reeve/internal/machine"
)

func (l *look) sound() {
	if l.asked == "" {
		l.moot()
		return
	} else if l.container() {
		return
	}
	if capture(l.text("/proc/asound/cards"), `(?m)^ *(\d+) \[`) == "" {
		l.found(problem("sound-card", "The kernel has found no sound card.").seen("/proc/asound/cards", "lists none").
			then("`reeve diagnose drivers` looks for a missing driver or firmware. It may also be off in the machine's own settings."))
		return
	}
	session := fmt.Sprint("/run/user/", os.Geteuid())
	if l.gone(session) || os.Geteuid() == 0 && l.Root == "/" {
		l.miss("The sound server and its volume belong to a person's desktop. Ask from there, without sudo.")
		return
	}
	ask := func(program string, args ...string) (string, error) {
		out, err := l.Output(l.ctx, process.Command{Program: program, Args: args, Env: []string{"XDG_RUNTIME_DIR=" + session}, Timeout: 5 * time.Second})
		return strings.TrimSpace(string(out)), err
	}
	if l.gone(session+"/pipewire-0") && l.gone(session+"/pulse/native") {
		f := problem("sound-server", "No sound server is running.").seen(session, "has no socket of PipeWire's or PulseAudio's")
		switch {
		case l.installed("pulseaudio"):
			f = f.then("Run `systemctl --user restart pulseaudio`.")
		case l.installed("pipewire") || l.apt == nil:
			f = f.then("Run `systemctl --user restart pipewire pipewire-pulse wireplumber`.")
		default:
			f = f.then("Run `reeve install pipewire-audio`, and log in again.").fix(install("pipewire-audio"))
		}
		l.found(f)
		return
	}
	muted := problem("sound-muted", "The sound is muted, or turned all the way down.")
	if volume, err := ask("wpctl", "get-volume", "@DEFAULT_AUDIO_SINK@"); err == nil && strings.HasPrefix(volume, "Volume:") {
		if strings.Contains(volume, "[MUTED]") || strings.HasSuffix(volume, " 0.00") {
			l.found(muted.seen("wpctl", volume).then("Turn it up, or run `wpctl set-mute @DEFAULT_AUDIO_SINK@ 0`."))
		}
	} else if mute, err := ask("pactl", "--server=unix:"+session+"/pulse/native", "get-sink-mute", "@DEFAULT_SINK@"); err != nil {
		l.miss("Neither wpctl nor pactl gave the volume: they are not installed, or the sound server has no output.")
	} else if mute == "Mute: yes" {
		l.found(muted.seen("pactl", mute).then("Run `pactl set-sink-mute @DEFAULT_SINK@ 0`."))
	}
	l.limit("No sound was played, and which output is chosen was not looked at.")
}

func (l *look) codecs() {
	if l.moot(); l.asked == "" {
		return
	} else if l.apt == nil {
		l.miss("On this host, reeve has no check for codecs.")
		return
	} else if !l.installed("libgstreamer1.0-0") {
		l.miss("GStreamer is not installed, and the codecs that other players bring were not checked.")
		return
	}
	l.well = "missing sets of GStreamer's codecs"
	sets := []string{"gstreamer1.0-libav", "gstreamer1.0-plugins-good", "gstreamer1.0-plugins-bad", "gstreamer1.0-plugins-ugly"}
	if sets = slices.DeleteFunc(sets, l.installed); len(sets) > 0 {
		l.found(warning("codecs-missing", "Players that use GStreamer lack some of its codecs.").seen("not installed", plain.List(sets)).
			then("Run `reeve install %s`.", strings.Join(sets, " ")).fix(install(sets...)))
	}
}

func (l *look) printing() {
	const socket = "/run/cups/cups.sock" // named, since lpstat may be set to ask a server elsewhere
	if l.asked == "" {
		l.moot()
		return
	} else if l.apt != nil && !l.installed("cups-daemon") {
		l.found(problem("printing-absent", "The print service, CUPS, is not installed.").seen("cups-daemon", "is not installed").
			then("Run `reeve install cups`.").fix(install("cups")))
		return
	} else if l.gone(socket) {
		if l.named("cups.service"); len(l.findings) == 0 {
			l.found(problem("printing-stopped", "The print service is not running.").seen(socket, "is not there").
				then("Run `reeve restart cups`.").fix(control(action.Restart, "cups.service")))
		}
		return
	}
	out, err := l.ask("lpstat", "-h", socket, "-p")
	lines := l.lines(out)
	if err != nil && !strings.Contains(err.Error(), "No destinations") {
		l.failed(err)
	} else if len(grep(lines, `^printer `)) == 0 {
		f := problem("printer-none", "No printer is set up.").seen("lpstat", "lists none").then("Add it in the desktop's settings. `lpinfo -v` lists those in reach.")
		if slices.ContainsFunc(l.hardware().Devices, func(d machine.Device) bool { return d.Kind == "printer" }) && !l.installed("ipp-usb") && l.apt != nil {
			f = f.seen("USB", "has a printer").then("Most USB printers need no driver once `reeve install ipp-usb` has run.").fix(install("ipp-usb"))
		}
		l.found(f)
	}
	for i, line := range lines {
		if name := capture(line, `^printer (\S+) disabled`); name != "" {
			l.found(problem("printer-paused", "The printer %s is paused.", name).seen("lpstat", line).
				seen("lpstat", slices.DeleteFunc(first(slices.Clone(lines[i+1:]), 1), func(next string) bool { return strings.HasPrefix(next, "printer ") })...).
				then("Run `sudo cupsenable %s`.", name))
		}
	}
	for _, ppd := range l.glob("/etc/cups/ppd/*.ppd") {
		data, err := os.ReadFile(l.at(ppd))
		filter := capture(string(data), `(?m)^\*cupsFilter2?:\s*"[^"]* ([^\s"]+)"`)
		if l.failed(err) || filter == "" || filter == "-" || l.apt == nil {
			continue
		} else if !strings.HasPrefix(filter, "/") {
			filter = "/usr/lib/cups/filter/" + filter
		}
		if l.gone(filter) {
			f := problem("printer-driver", "A printer's driver is missing: it needs %s.", filter).seen(ppd, "names that filter").then("Install the printer's driver again.")
			f.lacks = wanted.Thing{Kind: wanted.File, Name: filter}
			l.found(f)
		}
	}
	l.limit("No printer was contacted.")
}
