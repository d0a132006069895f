package admin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"pault.ag/go/debian/version"

	"reeve/internal/agent/model"
	"reeve/internal/agent/provider"
	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/channel"
	"reeve/internal/core/action"
	"reeve/internal/core/egress"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
	"reeve/internal/core/review"
	"reeve/internal/hosts"
	"reeve/internal/request"
)

// An Offer is the channel's verified manifest, beside the release that runs.
type Offer struct {
	channel.Manifest
	Running string `json:"running"`
	Newer   bool   `json:"newer"` // the manifest's release is later than the one that runs
}

// String says how the release stands, in a sentence.
func (o Offer) String() string {
	if o.Newer {
		return fmt.Sprintf("Release %s is available; this is %s.", o.Release, o.Running)
	}
	return fmt.Sprintf("reeve %s is up to date: the channel names %s.", o.Running, o.Release)
}

// withChannel verifies the manifest, and calls use while egress is still there.
func (a Admin) withChannel(ctx context.Context, use func(channel.Channel, *egress.Client, channel.Manifest) error) error {
	c, err := channel.Load(layout.Config)
	if err != nil {
		return err
	}
	out, err := egress.Connect(ctx, a.session.Person)
	if err != nil {
		return err
	}
	defer out.Close()
	out.Announce = a.front.Badge
	state := layout.State
	if os.Geteuid() != 0 {
		state = a.session.Person.StateDir()
	}
	m, err := c.Manifest(ctx, out, filepath.Join(state, "channel"))
	if err != nil {
		return err
	}
	return use(c, out, m)
}

// Offer asks the owner's channel what it offers, and changes nothing.
func (a Admin) Offer(ctx context.Context) (offer Offer, err error) {
	err = a.withChannel(ctx, func(_ channel.Channel, _ *egress.Client, m channel.Manifest) error {
		later := version.Compare(version.Version{Version: m.Release}, version.Version{Version: layout.Version}) > 0
		offer = Offer{Manifest: m, Running: layout.Version, Newer: later}
		return nil
	})
	return offer, err
}

// Update takes what is offered as an ordinary change of the owner's: on NixOS the
// system's sources, and elsewhere the package reeve, only at the release that is offered.
func (a Admin) Update(ctx context.Context, offer Offer, t request.Terms) (request.Changed, error) {
	if hosts.This().FollowsSources {
		if offer.Newer {
			a.front.Tell(fmt.Sprintf("Release %s of reeve is available, and this update does not bring it: "+
				"on NixOS reeve is built from the source that your configuration imports. Move that to have it.", offer.Release))
		}
		update := &protocol.Update{Nixpkgs: offer.Nixpkgs, CacheKeys: offer.CacheKeys}
		return a.session.Change(ctx, protocol.Request{Update: update, Words: "update to " + offer.Release}, t)
	}
	if !offer.Newer {
		return request.Changed{Review: review.Review{Action: review.Update, Title: "Update reeve", Summary: offer.String(), Nothing: true}}, nil
	}
	self, err := action.ParsePackages("reeve")
	if err != nil {
		return request.Changed{}, err
	}
	t.Vet = func(r review.Review) error { return onlyRelease(r, offer.Release) }
	out, err := a.session.Change(ctx, protocol.Request{Action: &action.Box{Action: action.Upgrade{Packages: self}}, Words: "update to " + offer.Release}, t)
	if err == nil && out.Change == nil {
		return request.Changed{}, notOffered(offer.Release, "no upgrade of reeve")
	}
	return out, err
}

// onlyRelease lets a review through only if it takes reeve to one release. The
// keeper's token is bound to that review, so no other version can be applied.
func onlyRelease(r review.Review, release string) error {
	i := slices.IndexFunc(r.Upgrade, func(p host.Package) bool { return p.Name == "reeve" })
	if i < 0 {
		return notOffered(release, "no upgrade of reeve")
	}
	found := r.Upgrade[i].Version
	if v, err := version.Parse(found); err != nil || v.Epoch != 0 || v.Version != release {
		return notOffered(release, found)
	}
	return nil
}

func notOffered(release, found string) error {
	return fault.Refused("cannot update: the channel names release %s, and apt offers %s", release, found).WithCode("release-differs").
		Then("Check that reeve is not held and that apt has its source, or try again when the two agree.").Unchanged()
}

// Pull takes a model of the manifest to the person's Ollama, or else to one at
// the usual address. Under sudo, the process becomes the person.
func (a Admin) Pull(ctx context.Context, name string) (pulled channel.Model, err error) {
	err = a.withChannel(ctx, func(c channel.Channel, out *egress.Client, m channel.Manifest) error {
		i := slices.IndexFunc(m.Models, func(m channel.Model) bool { return m.Name == name })
		if i < 0 {
			return fault.Usage("the channel has no model named %.80q", name).Then("See `reeve model list`.")
		}
		pulled = m.Models[i]
		if err := a.session.BecomePerson(); err != nil {
			return err
		}
		settings, err := provider.Load(a.session.Person)
		if fault.Has(err, provider.Unset) || err == nil && settings.Kind != model.Ollama {
			settings, err = provider.Settings{Kind: model.Ollama, Model: name}.Complete()
		}
		if err != nil {
			return err
		}
		ollama, err := channel.LocalOllama(settings.URL)
		if err == nil {
			var last host.Progress
			err = c.Pull(ctx, out, pulled, filepath.Join(a.session.Person.CacheDir(), "models"), ollama, func(p host.Progress) {
				if p != last {
					last = p
					a.front.Progress(p)
				}
			})
		}
		if err != nil {
			return fmt.Errorf("cannot pull %s: %w", name, err)
		}
		return nil
	})
	return pulled, err
}
