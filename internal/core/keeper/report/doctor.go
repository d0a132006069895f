package report

import (
	"context"
	"fmt"

	"reeve/internal/core/policy/policyfile"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/base/process"
	"reeve/internal/core/host"
	"reeve/internal/core/keeper/protocol"
)

// Doctor checks what the keeper needs, and then what the host does.
func (k Desk) Doctor(ctx context.Context, _ *ipc.Call) (any, error) {
	var findings []host.Finding
	check := func(code string, level host.Level, good string, err error) {
		finding := host.Finding{Code: code, Level: host.Good, Message: good}
		if err != nil {
			f := fault.From(err)
			finding = host.Finding{Code: code, Level: level, Message: f.Message, Remedy: f.Remedy}
		}
		findings = append(findings, finding)
	}
	_, err := policyfile.Load(k.Book.Policy)
	check("policy", host.Problem, "the policy is valid", err)
	_, err = process.Sibling("reeve-stem")
	check("stem", host.Problem, "the stem is in place", err)
	if _, err = process.Find("git"); err != nil {
		err = fault.From(err).Then("Install git: the genome is kept in it.")
	}
	check("git", host.Problem, "git is installed", err)
	_, err = k.ReadGenome()
	check("genome", host.Problem, "reeve's record of what it manages is valid", err)
	verified, err := k.Book.Glance()
	if err == nil {
		err = verified.Err()
	}
	check("journal", host.Problem, fmt.Sprintf("the journal's %d records are whole, and %s", verified.Records, verified.Seal), err)
	if verified.SealUnchecked {
		check("seal", host.Notice, "", fault.Failed("the journal has its %s", verified.Seal).
			Then("Look for the TPM's trouble with `sudo journalctl -k -g tpm`. Changes go on unsealed until it answers."))
	}
	check("last-change", host.Problem, "no change is unfinished or broken", k.lastChangeTrouble())
	status, err := k.inspect(ctx, nil)
	if err == nil && len(status.Drift) > 0 {
		err = fault.Failed("something that reeve manages has been changed without it").Then("`reeve status` shows how, and `reeve sync` puts it right.")
	}
	check("drift", host.Notice, "all that reeve manages is as it left it", err)
	for _, trouble := range status.Wrong {
		check("unmended", host.Problem, "", fault.Failed("since change %d, %s", trouble.Change, trouble.Text).Then("`reeve history` has what happened."))
	}
	findings = append(findings, k.serviceFindings(ctx)...)
	return protocol.Findings{Findings: append(findings, k.Machine.Check(ctx)...)}, nil
}

func (k Desk) lastChangeTrouble() error {
	c, err := k.Store.Last()
	switch {
	case err != nil || c == nil:
		return err
	case c.Outcome == protocol.Broken:
		return fault.Failed("change %d could not be rolled back: %s", c.ID, c.Reason).Then("%s", c.Remedy)
	case !c.Outcome.Ended() && c.Outcome != protocol.OnTrial:
		return fault.Failed("change %d is still %s", c.ID, c.Outcome).
			Then("If nothing is at work on it, `sudo reeve status` finishes it or rolls it back.")
	}
	return nil
}
