package keeper

import (
	"context"

	"reeve/internal/base/fault"
	"reeve/internal/base/ipc"
	"reeve/internal/core/keeper/limit"
	"reeve/internal/core/keeper/protocol"
)

// takeFile copies a file that the caller has opened, for an install that will name its hash. The keeper opens no
// path of a caller's, so it reads nothing that the caller could not.
func (k *Keeper) takeFile(ctx context.Context, call *ipc.Call) (any, error) {
	var in protocol.File
	switch err := call.Decode(&in); {
	case err != nil:
		return nil, err
	case connectionOf(ctx).speaker(call) != limit.ThePerson:
		return nil, fault.Refused("only the owner may hand reeve a file")
	case len(call.Files) != 1:
		return nil, fault.Usage("TakeFile takes one open file")
	case k.Machine.TakeFile == nil:
		return nil, fault.Failed("this machine does not run Debian's packages")
	}
	return nil, k.Machine.TakeFile(call.Files[0], in.Hash)
}
