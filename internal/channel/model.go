package channel

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"reeve/internal/base/durable"
	"reeve/internal/base/fault"
	"reeve/internal/core/egress"
	"reeve/internal/core/host"
)

// patience is how long a download may bring nothing.
const patience = time.Minute

// Pull downloads a model into the folder cache, checks it, and hands it to
// Ollama. A download that breaks off is kept, and the next Pull carries on from
// there. One that is not what the manifest names is deleted, as is one that Ollama has taken.
func (c Channel) Pull(ctx context.Context, out *egress.Client, m Model, cache string, to Ollama, report host.Report) error {
	if err := durable.Mkdir(cache, 0o700); err != nil {
		return err
	}
	unlock, err := durable.TryLock(cache + ".lock")
	if errors.Is(err, durable.ErrLocked) {
		return fault.Failed("another pull is under way").Then("Try again when it has finished.")
	} else if err != nil {
		return err
	}
	defer unlock()

	path := filepath.Join(cache, m.SHA256+".part")
	if has, err := to.has(ctx, m); err != nil {
		return err
	} else if !has {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		defer file.Close()
		if err = c.download(ctx, out, m, file, report); err == nil {
			err = verify(file, m, report)
		}
		if size, _ := file.Seek(0, io.SeekEnd); size == 0 || fault.Has(err, Mismatch) || fault.Has(err, Endless) {
			return errors.Join(err, durable.Remove(path))
		} else if err != nil {
			return err
		}
		if err := to.upload(ctx, m, &meter{io.NewSectionReader(file, 0, m.Size), "Handing to Ollama", m, 0, report}); err != nil {
			return err
		}
	}
	if err := to.create(ctx, m); err != nil {
		return err
	}
	return durable.Remove(path)
}

// download appends to file what it lacks of the model.
func (c Channel) download(ctx context.Context, out *egress.Client, m Model, file *os.File, report host.Report) error {
	have, err := file.Seek(0, io.SeekEnd)
	if err != nil || have >= m.Size {
		return err
	}
	address, redirects := m.URL, m.Redirects
	if address == "" {
		address, redirects = c.URL+"/models/"+m.SHA256+".gguf", c.Redirects
	}
	r, err := route(address, redirects)
	if err != nil {
		return err
	}
	if status, err := out.Status(ctx); err == nil && r.ToCloud() && m.Size-have > status.Budget-status.Spent {
		return fault.Refused("it needs %s, which is more than is left of the day's budget", humanize.IBytes(uint64(m.Size-have))).
			WithCode(egress.CodeBudget).Then("The owner can raise egress_mib_per_day in the policy.")
	}
	return resume(ctx, out.HTTP(r), address, m, file, have, report)
}

// resume asks for what follows the bytes that file has, for as long as they keep coming.
func resume(ctx context.Context, client *http.Client, address string, m Model, file *os.File, have int64, report host.Report) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(patience, func() { cancel(errors.New("the server has sent nothing for a minute")) })
	defer stall.Stop()
	brokeOff := func(err error) error {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		f := fault.From(egress.Cause(err))
		return f.Then("%s", strings.TrimSpace(f.Remedy+" What has arrived is kept: pull again to carry on."))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	if have > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	reply, err := client.Do(request)
	if err != nil {
		return brokeOff(err)
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusPartialContent: // the digest judges whether it was the right part
	case http.StatusOK:
		have = 0
		if err := file.Truncate(0); err != nil {
			return err
		}
	case http.StatusRequestedRangeNotSatisfiable:
		return wrong(Mismatch, "is shorter than the manifest says")
	default:
		return fault.Failed("%s answered %d %s", address, reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	n, err := io.Copy(file, &meter{io.LimitReader(reply.Body, m.Size-have+1), "Downloading", m, have, func(p host.Progress) {
		stall.Reset(patience)
		report(p)
	}})
	if have+n > m.Size {
		return wrong(Endless, "is longer than the manifest says")
	} else if err != nil {
		return brokeOff(err)
	}
	return nil
}

func verify(file *os.File, m Model, report host.Report) error {
	sum := sha256.New()
	n, err := io.Copy(sum, &meter{io.NewSectionReader(file, 0, m.Size+1), "Checking", m, 0, report})
	if err == nil && (n != m.Size || hex.EncodeToString(sum.Sum(nil)) != m.SHA256) {
		return wrong(Mismatch, "does not have the size and digest that the manifest names")
	}
	return err
}

func wrong(code, how string) error {
	return fault.Failed("the file %s", how).WithCode(code).Then("Nothing of it was kept. If it happens again, tell the channel's maintainer.")
}

// A meter reports how much of a model has been read.
type meter struct {
	from   io.Reader
	step   string
	model  Model
	done   int64
	report host.Report
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.from.Read(p)
	m.done += int64(n)
	m.report(host.Progress{Step: m.step, Detail: m.model.Name, Percent: int(min(100, m.done*100/m.model.Size))})
	return n, err
}
