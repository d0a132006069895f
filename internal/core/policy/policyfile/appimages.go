package policyfile

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
)

// AppImages is the owner's rule on AppImages: any that a person reviews, or only those approved.
type AppImages struct {
	ReviewOnly bool              `toml:"review_only"`
	Approved   map[string]string `toml:"approved"` // repository to hash
	path       string
}

// LoadAppImages reads appimages.toml beside the policy file. Without a sound
// one no AppImage is allowed, which is an error here.
func LoadAppImages(policyPath string) (AppImages, error) {
	rule := AppImages{path: filepath.Join(filepath.Dir(policyPath), "appimages.toml")}
	data, err := durable.ReadTrusted(rule.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no " + rule.path)
	}
	if err == nil {
		err = durable.DecodeTOML(rule.path, data, &rule)
	}
	if err == nil && rule.ReviewOnly && rule.Approved != nil {
		err = errors.New(rule.path + " has both review_only and [approved]")
	}
	if err != nil {
		return AppImages{}, fault.Refused("no AppImage is allowed: %w", err).WithCode("appimage-policy").
			Then("To allow those that you review, make the file hold `review_only = true`.")
	}
	return rule, nil
}

// Allow returns nil, or a refusal that says what the owner would have to approve.
func (a AppImages) Allow(repository, hash string) error {
	allowed := a.ReviewOnly
	for name, approved := range a.Approved {
		allowed = allowed || strings.EqualFold(name, repository) && approved == hash
	}
	if !allowed {
		return fault.Refused("the AppImage of %s is not approved in %s", repository, a.path).WithCode("appimage-policy").
			Then("To approve this very file, the owner adds `%q = %q` under [approved].", repository, hash)
	}
	return nil
}
