package request

import (
	"context"
	"fmt"

	"reeve/internal/base/fault"
	"reeve/internal/base/layout"
	"reeve/internal/core/action"
	"reeve/internal/core/egress"
	"reeve/internal/core/genome"
	"reeve/internal/core/policy"
	"reeve/internal/core/policy/policyfile"
	"reeve/internal/desktop/appimage"
)

// withGitHub sends nothing where no AppImage could be installed anyway.
func (s *Session) withGitHub(ctx context.Context, who policy.Principal, use func(appimage.Finder) error) error {
	if _, err := policyfile.LoadAppImages(layout.Policy); err != nil {
		return err
	}
	client, err := egress.Connect(ctx, s.Person)
	if err != nil {
		return err
	}
	defer client.Close()
	client.Announce = s.front.Badge
	return use(appimage.NewFinder(client, who, genome.Architecture(), s.front.Progress))
}

// pinAppImage adds the release to a job that installs an AppImage. The keeper has no network to find it with.
func (s *Session) pinAppImage(ctx context.Context, job *Job) error {
	a, ok := job.Action.Action.(action.AppImage)
	if !ok || a.Remove {
		return nil
	}
	// A repository's name can carry data out, as an address can.
	if job.Principal != policy.Owner {
		if err := mayAsk(*job, policy.Effect{Reach: policy.Outward}); err != nil {
			return err
		} else if job.Doubt != "" {
			s.front.Tell("Check this one: " + job.Doubt + ".")
		}
		if yes, err := s.front.Confirm(fmt.Sprintf("Look up %s on GitHub?", a.Repository)); err != nil {
			return err
		} else if !yes {
			return fault.Declined("declined").Unchanged()
		}
	}
	return s.withGitHub(ctx, job.Principal, func(f appimage.Finder) error {
		name, image, err := f.Latest(ctx, a.Repository)
		job.Action, job.AppImage = &action.Box{Action: action.AppImage{Repository: name}}, &image
		return err
	})
}

// offerAppImage looks for something that the catalogue lacks, if the person
// wants that. Otherwise the answer stays notFound.
func (s *Session) offerAppImage(ctx context.Context, job Job, wanted string, notFound error) (Outcome, error) {
	if _, err := policyfile.LoadAppImages(layout.Policy); err != nil {
		return Outcome{}, notFound
	}
	if yes, err := s.front.Confirm(fmt.Sprintf("The catalogue has no %q. Look for an AppImage on GitHub?", wanted)); err != nil || !yes {
		return Outcome{}, notFound
	}
	var candidates []appimage.Candidate
	err := s.withGitHub(ctx, job.Principal, func(f appimage.Finder) (err error) {
		candidates, err = f.Search(ctx, wanted)
		return err
	})
	if err != nil {
		return Outcome{}, err
	} else if len(candidates) == 0 {
		return Outcome{}, fault.Failed("found no AppImage of %q", wanted).Then("If you know its repository, ask for `the AppImage from OWNER/NAME`.")
	}
	var options []string
	for _, c := range candidates {
		options = append(options, fmt.Sprintf("%s (%d stars): %s", c.Repository, c.Stars, c.Description))
	}
	chosen, err := s.front.Choose("Anyone can publish under any name. Choose one only if you know its owner.", options)
	if err != nil {
		return Outcome{}, err
	}
	job.Action, job.Doubt = &action.Box{Action: action.AppImage{Repository: candidates[chosen].Repository}}, "it was found by a search"
	return s.Do(ctx, job)
}
