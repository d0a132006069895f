package appimage

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/core/action"
	"reeve/internal/core/genome"
	"reeve/internal/core/host"
)

// github answers in process: no request leaves the test.
type github func(http.ResponseWriter, *http.Request)

func (g github) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	g(w, r)
	return w.Result(), nil
}

func (g github) finder() Finder {
	client := &http.Client{Transport: g}
	return Finder{API: client, Downloads: client, Architecture: "x86_64", Report: func(host.Progress) {}}
}

const content = "an application"

func file(name string) asset {
	return asset{Name: name, State: "uploaded", Size: int64(len(content)), URL: "https://github.com/Acme/App/releases/download/v1/" + name}
}

func serving(r repository, pages ...[]release) github {
	return func(w http.ResponseWriter, request *http.Request) {
		page := 0
		fmt.Sscan(request.URL.Query().Get("page"), &page)
		switch {
		case request.Host == "github.com":
			fmt.Fprint(w, content)
		case request.URL.Path == "/search/repositories":
			json.MarshalWrite(w, map[string]any{"items": []repository{r, {FullName: "Copy/App", Fork: true}, {FullName: "Other/App"}}})
		case page == 0:
			json.MarshalWrite(w, r)
		default:
			if page < len(pages) {
				w.Header().Set("Link", `<https://elsewhere.invalid/>; rel="next"`)
			}
			json.MarshalWrite(w, pages[page-1])
		}
	}
}

func latest(t *testing.T, g github) (string, genome.AppImage, error) {
	asked, _ := action.ParseRepository("acme/app")
	name, image, err := g.finder().Latest(t.Context(), asked)
	return name.String(), image, err
}

func TestOnlyAStableAppImageOfThisArchitectureIsChosen(t *testing.T) {
	with := func(edit func(*asset)) asset {
		a := file("App.AppImage")
		edit(&a)
		return a
	}
	name, image, err := latest(t, serving(repository{FullName: "Acme/App"}, []release{
		{Tag: "draft", Draft: true, Assets: []asset{file("App.AppImage")}},
		{Tag: "beta", Prerelease: true, Assets: []asset{file("App.AppImage")}},
		{Tag: "unfit", Assets: []asset{
			file("App-arm64.AppImage"), file("App_armv7l.AppImage"), file("App-x86.AppImage"), file("App.AppImage.zsync"), file("App.tar.gz"),
			with(func(a *asset) { a.Size = 0 }), with(func(a *asset) { a.Size = 1<<30 + 1 }), with(func(a *asset) { a.State = "open" }),
			with(func(a *asset) { a.URL = strings.Replace(a.URL, "Acme", "Evil", 1) }),
			with(func(a *asset) { a.URL = strings.Replace(a.URL, "v1", "%2e%2e", 1) }),
		}},
	}, []release{
		{Tag: "v1\x1b[2J", Assets: []asset{file("App.AppImage"), file("App-x86_64-debug.AppImage"), file("App-x86_64.AppImage")}},
	}))
	sum := sha256.Sum256([]byte(content))
	want := genome.AppImage{URL: file("App-x86_64.AppImage").URL, Hash: genome.SRI(sum[:]), Size: 14, Architecture: "x86_64", Name: "App", Version: "v1�[2J"}
	if err != nil || name != "Acme/App" || image != want {
		t.Errorf("got %s, %+v, %v", name, image, err)
	}
}

func TestADigestFromGitHubSavesTheDownload(t *testing.T) {
	a := file("App.AppImage")
	a.Digest = "sha256:" + strings.Repeat("00", 32)
	if _, image, err := latest(t, serving(repository{FullName: "Acme/App"}, []release{{Tag: "v1", Assets: []asset{a}}})); image.Hash != genome.SRI(make([]byte, 32)) {
		t.Errorf("got %+v, %v", image, err)
	}
}

func TestEachRefusalSaysWhy(t *testing.T) {
	good := []release{{Tag: "v1", Assets: []asset{file("App.AppImage")}}}
	status := func(code int, headers ...string) github {
		return func(w http.ResponseWriter, _ *http.Request) {
			for ; len(headers) > 0; headers = headers[2:] {
				w.Header().Set(headers[0], headers[1])
			}
			w.WriteHeader(code)
		}
	}
	for want, g := range map[string]github{
		"a fork":            serving(repository{FullName: "Acme/App", Fork: true}, good),
		"archived":          serving(repository{FullName: "Acme/App", Archived: true}, good),
		"moved to New/App":  serving(repository{FullName: "New/App"}, good),
		"no stable release": serving(repository{FullName: "Acme/App"}, nil, nil, nil, nil, good),
		"no such public":    status(404),
		"in 2 minute":       status(429, "Retry-After", "90"),
		"in 30 minute":      status(403, "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", fmt.Sprint(time.Now().Add(30*time.Minute).Unix())),
		"403 Forbidden":     status(403),
	} {
		_, _, err := latest(t, g)
		if err == nil || !strings.Contains(err.Error()+fault.From(err).Remedy, want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestASearchOffersOnlyOriginalsThatHaveAnAppImage(t *testing.T) {
	g := serving(repository{FullName: "Acme/App"}, []release{{Tag: "v1", Assets: []asset{file("App.AppImage")}}})
	found, err := github(func(w http.ResponseWriter, r *http.Request) {
		if q := r.URL.Query().Get("q"); q != "" && q != "app user evil in:name archived:false" {
			t.Errorf("the query is %q", q)
		}
		g(w, r)
	}).finder().Search(t.Context(), "App user:evil")
	if err != nil || len(found) != 1 || found[0].Repository.String() != "Acme/App" {
		t.Errorf("got %+v, %v", found, err)
	}
}
