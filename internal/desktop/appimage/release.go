package appimage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/core/action"
	"reeve/internal/core/egress"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

// maxPages bounds how far back a release is looked for, at 30 a page.
const maxPages = 4

type repository struct {
	FullName    string `json:"full_name"`
	Description string `json:"description"`
	Stars       int    `json:"stargazers_count"`
	Fork        bool   `json:"fork"`
	Archived    bool   `json:"archived"`
}

type release struct {
	Tag        string  `json:"tag_name"`
	Draft      bool    `json:"draft"`
	Prerelease bool    `json:"prerelease"`
	Assets     []asset `json:"assets"`
}

type asset struct {
	Name   string `json:"name"`
	State  string `json:"state"`
	Size   int64  `json:"size"`
	URL    string `json:"browser_download_url"`
	Digest string `json:"digest"` // "sha256:HEX"; null for older uploads
}

// Latest returns the repository's name as GitHub spells it, and its newest
// stable AppImage for this architecture, pinned by its hash.
func (f Finder) Latest(ctx context.Context, asked action.Repository) (action.Repository, genome.AppImage, error) {
	name, image, err := f.latest(ctx, asked)
	if err == nil && image.Hash == "" {
		image.Hash, err = f.hash(ctx, image)
	}
	if err != nil {
		return name, image, fmt.Errorf("cannot find the AppImage of %s: %w", asked, err)
	}
	return name, image, nil
}

func (f Finder) latest(ctx context.Context, asked action.Repository) (name action.Repository, image genome.AppImage, err error) {
	var r repository
	if _, err := f.get(ctx, "/repos/"+asked.String(), &r); err != nil {
		return name, image, err
	}
	switch name, err = action.ParseRepository(r.FullName); {
	case err != nil:
	case !strings.EqualFold(r.FullName, asked.String()):
		err = fault.Failed("the repository has moved to %s", name).Then("If you trust its new owner, ask for that one.")
	case r.Fork:
		err = fault.Refused("the repository is a fork").Then("Ask for the original.")
	case r.Archived:
		err = fault.Refused("the repository is archived, so it gets no more fixes")
	default:
		image, err = f.newest(ctx, name, maxPages)
	}
	return name, image, err
}

// newest leaves the hash empty where GitHub does not give it.
func (f Finder) newest(ctx context.Context, name action.Repository, pages int) (genome.AppImage, error) {
	for page, more := 1, true; more && page <= pages; page++ {
		var releases []release
		var err error
		if more, err = f.get(ctx, fmt.Sprintf("/repos/%s/releases?per_page=30&page=%d", name, page), &releases); err != nil {
			return genome.AppImage{}, err
		}
		for _, r := range releases {
			if image, ok := f.choose(name, r); ok {
				return image, nil
			}
		}
	}
	return genome.AppImage{}, fault.Failed("no stable release has one for %s", f.Architecture).WithCode(Absent)
}

// choose prefers a file that names this architecture, and then the shortest name, which is the plainest build.
func (f Finder) choose(name action.Repository, r release) (genome.AppImage, bool) {
	assets := slices.Clone(r.Assets)
	rank := func(a asset) int { return len(a.Name) + map[bool]int{true: 1 << 16}[architecture(a.Name) == ""] }
	slices.SortStableFunc(assets, func(a, b asset) int { return rank(a) - rank(b) })
	for _, a := range assets {
		_, project, _ := strings.Cut(name.String(), "/")
		image := genome.AppImage{
			URL: a.URL, Size: a.Size, Name: project, Version: plain.Clip(r.Tag, 32),
			Architecture: cmp.Or(architecture(a.Name), "x86_64"), // by the format's custom
			Hash:         genome.SRI(make([]byte, sha256.Size)),
		}
		if r.Draft || r.Prerelease || a.State != "uploaded" || image.Architecture != f.Architecture || image.Validate(name) != nil {
			continue
		}
		image.Hash = ""
		digest, given := strings.CutPrefix(a.Digest, "sha256:")
		if sum, err := hex.DecodeString(digest); given && err == nil && len(sum) == sha256.Size {
			image.Hash = genome.SRI(sum)
		}
		return image, true
	}
	return genome.AppImage{}, false
}

// architecture reads a file's name. It is "" where the name does not say.
func architecture(file string) string {
	file = strings.NewReplacer("x86_64", "amd64", "x86-64", "amd64").Replace(strings.ToLower(file))
	for _, word := range strings.FieldsFunc(file, func(r rune) bool { return strings.ContainsRune("-_. +", r) }) {
		switch {
		case word == "amd64", word == "x64", word == "linux64":
			return "x86_64"
		case word == "aarch64", word == "arm64":
			return "aarch64"
		case slices.Contains([]string{"i386", "i586", "i686", "x86", "ia32", "x32", "32bit", "arm", "armhf", "armel", "arm32", "s390x"}, word),
			strings.HasPrefix(word, "armv"), strings.HasPrefix(word, "ppc"), strings.HasPrefix(word, "riscv"), strings.HasPrefix(word, "loong"):
			return "other"
		}
	}
	return ""
}

// hash downloads the file, only to pin it.
func (f Finder) hash(ctx context.Context, image genome.AppImage) (string, error) {
	f.Report(host.Progress{Step: "Downloading the file, to learn its hash", Percent: -1})
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, image.URL, nil)
	if err != nil {
		return "", err
	}
	response, err := f.Downloads.Do(request)
	if err != nil {
		return "", egress.Cause(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", refusal(response)
	}
	sum := sha256.New()
	n, err := io.Copy(sum, io.LimitReader(response.Body, image.Size+1))
	if err == nil && n != image.Size {
		err = errors.New("the file does not have the size that its release gives")
	}
	return genome.SRI(sum.Sum(nil)), err
}

// A Candidate is a repository that publishes an AppImage.
type Candidate struct {
	Repository  action.Repository
	Description string
	Stars       int
}

// Search returns those of the five best-known repositories of that name that have a recent AppImage.
func (f Finder) Search(ctx context.Context, name string) ([]Candidate, error) {
	// Only letters and digits go into the query, so that the words cannot be qualifiers.
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var found struct {
		Items []repository `json:"items"`
	}
	query := url.Values{"q": {plain.Clip(strings.Join(words, " "), 100) + " in:name archived:false"}, "sort": {"stars"}, "per_page": {"5"}}
	if _, err := f.get(ctx, "/search/repositories?"+query.Encode(), &found); err != nil {
		return nil, fmt.Errorf("cannot search GitHub: %w", err)
	}
	var candidates []Candidate
	for _, r := range found.Items[:min(len(found.Items), 5)] {
		repository, err := action.ParseRepository(r.FullName)
		if err != nil || r.Fork || r.Archived {
			continue
		}
		if _, err := f.newest(ctx, repository, 1); err == nil {
			candidates = append(candidates, Candidate{repository, plain.Clip(r.Description, 80), r.Stars})
		} else if !fault.Has(err, Absent) {
			return nil, fmt.Errorf("cannot search GitHub: %w", err)
		}
	}
	return candidates, nil
}
