package worker

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"reeve/internal/agent/call"
	"reeve/internal/agent/model"
	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/layout"
	"reeve/internal/core/egress"
)

// maxComplaint is how much of an error's body is read, in bytes.
const maxComplaint = 16 << 10

// exchange posts one question on the route. It hands tell what comes before the message.
func exchange(ctx context.Context, route *http.Client, q call.Question, tell func(call.Answer)) (model.Message, error) {
	dialect, known := q.Endpoint.Kind.Dialect()
	if !known {
		return model.Message{}, fmt.Errorf("there is no provider %q", q.Endpoint.Kind)
	}
	body, err := q.Endpoint.Body(q.Request)
	if err != nil {
		return model.Message{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, q.Endpoint.Address(), bytes.NewReader(body))
	if err != nil {
		return model.Message{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "reeve/"+layout.Version)
	for name, value := range dialect.Headers {
		request.Header.Set(name, value)
	}
	response, err := route.Do(request)
	if err = egress.Cause(err); fault.Has(err, ipc.Gone) {
		return model.Message{}, fault.From(err).WithCode(call.RouteClosed)
	} else if err != nil {
		return model.Message{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		complaint, _ := io.ReadAll(io.LimitReader(response.Body, maxComplaint)) // the status says enough
		tell(call.Answer{RetryAfter: retryAfter(response.Header, time.Now()).Seconds()})
		failure := fault.From(q.Endpoint.Failure(q.Request, response.StatusCode, complaint))
		if failure.Code == model.Busy && response.Header.Get("X-Should-Retry") == "false" {
			failure.Code = ""
		}
		return model.Message{}, failure
	}
	return q.Endpoint.Read(q.Request, response.Header.Get("Content-Type"), response.Body, func(text string) {
		if q.Request.Schema == nil { // half an action is of no use to anyone
			tell(call.Answer{Text: text})
		}
	})
}

// retryAfter reads Retry-After, which is a number of seconds or a date, unless there is the finer Retry-After-Ms.
func retryAfter(h http.Header, now time.Time) time.Duration {
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil && ms > 0 {
		return time.Duration(min(ms, 1e9) * float64(time.Millisecond))
	}
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}
