package dpkg

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"reeve/internal/base/account"
	"reeve/internal/base/layout"
	"reeve/internal/base/process"
	"reeve/internal/core/stem/apt"
	"reeve/internal/machine"
)

// Describe asks this machine's apt, whatever the Root.
func (r Reader) Describe(ctx context.Context, name string) (machine.Package, error) {
	db, err := r.database()
	if err != nil {
		return machine.Package{}, err
	}
	name = db.plain(name)
	policy, err := aptCache(ctx, "policy", name)
	if err != nil {
		return machine.Package{}, err
	}
	candidate, offers := parsePolicy(name, string(policy))
	s := db.installed[name]
	if s == nil && len(offers) > 0 {
		shown, err := aptCache(ctx, "show", name+"="+cmp.Or(candidate, offers[0].Version))
		if err != nil {
			return machine.Package{}, err
		} else if all, _ := stanzas(bytes.NewReader(shown)); len(all) > 0 {
			s = all[0]
			delete(s, "status") // of what a removal has left
		}
	}
	if s == nil {
		return machine.Package{}, nil
	}
	p := db.brief(name, s)
	p.Candidate, p.Offers, p.Homepage = candidate, offers, s["homepage"]
	_, long, _ := strings.Cut(cmp.Or(s["description"], s["description-en"]), "\n")
	p.Description = unfold(long)
	if p.Installed {
		files, _ := r.files(s)
		for _, file := range files {
			if dir, command := path.Split(strings.TrimPrefix(file, "/usr")); dir == "/bin/" || dir == "/sbin/" || dir == "/games/" {
				p.Commands = append(p.Commands, command)
			}
		}
	}
	return p, nil
}

// unfold gives each paragraph of a long description one line, and keeps the lines that Debian's policy says to keep.
func unfold(long string) string {
	var out strings.Builder
	flowing := false
	for line := range strings.Lines(long) {
		text, kept := strings.TrimSpace(line), strings.HasPrefix(line, "  ")
		if text != "." {
			out.WriteString(map[bool]string{true: " ", false: "\n"}[flowing && !kept] + text)
		}
		flowing = text != "." && !kept
	}
	return strings.TrimSpace(out.String())
}

// aptCache reads the lists that a plan would, and through the same binary cache. A name is taken as a name, never as a pattern.
func aptCache(ctx context.Context, verb, name string) ([]byte, error) {
	cache := layout.Cache
	if me, err := account.Person(); err == nil && os.Geteuid() != 0 {
		cache = me.CacheDir()
	}
	ask := func(options ...string) ([]byte, error) {
		return process.Command{Program: "apt-cache", Args: slices.Concat(apt.Sourced(cache), options, []string{verb, "--", name})}.Output(ctx)
	}
	out, err := ask()
	if err != nil { // the cache could not be written, as on a full disk
		out, err = ask(apt.Uncached()...)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot ask apt about %s: %w", name, err)
	}
	return out, nil
}

// parsePolicy returns the versions that some source has. apt takes a name's last + or - for an order, and may answer for another package.
func parsePolicy(name, policy string) (candidate string, offers []machine.Offer) {
	if !strings.HasPrefix(policy, name+":\n") {
		return "", nil
	}
	for line := range strings.Lines(policy) {
		words := strings.Fields(strings.Replace(line, "***", "   ", 1))
		switch last := len(words) - 1; {
		case last < 1:
		case words[0] == "Candidate:" && words[1] != "(none)":
			candidate = words[1]
		case words[last] == "Packages" && last >= 2 && len(offers) > 0: // PRIORITY ADDRESS [SUITE/COMPONENT ARCHITECTURE] Packages
			origin := strings.Join(append([]string{machine.Anonymous(words[1])}, words[2:max(last-1, 2)]...), " ")
			if offer := &offers[len(offers)-1]; !slices.Contains(offer.Origins, origin) {
				offer.Origins = append(offer.Origins, origin)
			}
		case !strings.HasPrefix(line, "      ") && !strings.HasSuffix(words[0], ":") && words[0] != "Version":
			offers = append(offers, machine.Offer{Version: words[0]})
		}
	}
	return candidate, slices.DeleteFunc(offers, func(o machine.Offer) bool { return len(o.Origins) == 0 })
}
