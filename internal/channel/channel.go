package channel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/base/process"
	"reeve/internal/core/egress"
	"reeve/internal/core/policy"
)

// The owner's two files, in reeve's configuration folder.
const (
	SettingsFile = "channel.toml"
	RootFile     = "channel-root.json"
)

// Codes of the faults that refuse what a channel served.
const (
	Rollback = "channel-rollback" // older than what was seen, or not the version that was named
	Expired  = "channel-expired"
	Unsigned = "channel-unsigned"
	Mismatch = "channel-mismatch" // not the length or hash that was signed
	Endless  = "channel-endless"
)

// A Channel is the repository that the owner follows.
type Channel struct {
	URL       string   `toml:"url"`       // without a final slash
	Redirects []string `toml:"redirects"` // further origins to which it may lead

	root []byte
}

// Load reads the owner's settings and pinned root from dir.
func Load(dir string) (Channel, error) {
	var c Channel
	path := filepath.Join(dir, SettingsFile)
	data, err := durable.ReadTrusted(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, fault.Failed("no update channel is configured").WithCode("no-channel").
			Then("The owner names one in %s, and pins its root in %s. To upgrade this machine's packages, run `reeve upgrade`.", path, RootFile)
	}
	if err == nil {
		err = durable.DecodeTOML(path, data, &c)
	}
	if err == nil {
		c.root, err = durable.ReadTrusted(filepath.Join(dir, RootFile))
	}
	if err == nil {
		c.URL, c.root = strings.TrimRight(c.URL, "/"), bytes.TrimPrefix(c.root, []byte("\ufeff"))
		if c.URL == "" || strings.ContainsAny(c.URL, "?#") {
			err = fmt.Errorf("%s needs a url, which is the address of a folder", path)
		} else {
			_, err = route(c.URL, c.Redirects)
		}
	}
	if err != nil {
		return c, fault.Failed("cannot read the update channel's settings: %v", err)
	}
	return c, nil
}

func route(address string, redirects []string) (egress.Route, error) {
	u, err := url.Parse(address)
	if err != nil || u.User != nil {
		return egress.Route{}, errors.New("the url is malformed, or holds credentials")
	}
	return egress.Route{
		Kind: egress.Download, Origin: u.Scheme + "://" + u.Host, Redirects: redirects,
		Principal: policy.Owner, Class: policy.Public,
	}.Check()
}

// An Answer is what `reeve-channel fetch` prints.
type Answer struct {
	Manifest Manifest     `json:"manifest,omitzero"`
	Error    *fault.Error `json:"error,omitzero"`
}

// Manifest has reeve-channel fetch and verify the manifest, on a route to the
// channel alone. What has been seen is kept under state, so that nothing older is believed.
func (c Channel) Manifest(ctx context.Context, out *egress.Client, state string) (Manifest, error) {
	program, err := process.Sibling("reeve-channel")
	if err != nil {
		return Manifest{}, err
	}
	r, err := route(c.URL, c.Redirects)
	if err != nil {
		return Manifest{}, err
	}
	socket, err := out.Open(ctx, r)
	if err != nil {
		return Manifest{}, err
	}
	defer socket.Close()
	printed, err := process.Command{
		Program: program, Args: []string{"fetch", c.URL, state},
		Stdin: bytes.NewReader(c.root), Files: []*os.File{socket.File}, Timeout: 2 * time.Minute,
	}.Output(ctx)
	var answer Answer
	if err := cmp.Or(err, json.Unmarshal(printed, &answer)); err != nil {
		return Manifest{}, fmt.Errorf("cannot read the update channel: %w", err)
	} else if answer.Error != nil {
		return Manifest{}, answer.Error
	}
	return answer.Manifest, nil
}
