package apt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
	"reeve/internal/core/stem/systemd"
)

// isPackage tells a deletion that a move carries out from that of a file.
func isPackage(d operation.Deletion) bool {
	return d.Target == ident.Orphans || d.Target == ident.Kernels
}

func CheckDeletion(d operation.Deletion) error {
	switch dir, name := filepath.Split(d.Name); {
	case isPackage(d):
		return CheckID(d.Name)
	case d.Target == ident.Logs:
		return systemd.VacuumOf([]operation.Deletion{d}).Validate()
	case d.Target == ident.Downloads && (dir == AptArchives+"/" || dir == KeptDir+"/") &&
		strings.HasSuffix(name, ".deb") && MadeOf(name, Lower+Upper+Digits+"._+~%-"):
		return nil
	}
	return fmt.Errorf("%.200q is not something that a clean deletes", d.Name)
}

func deleteFiles(ctx context.Context, deletions []operation.Deletion) error {
	for _, d := range deletions {
		if d.Target == ident.Downloads {
			if err := os.Remove(d.Name); err != nil && !os.IsNotExist(err) {
				return err
			}
		}
	}
	if vacuum := systemd.VacuumOf(deletions); vacuum != nil {
		_, err := vacuum.Perform(ctx, func(operation.Progress) {})
		return err
	}
	return nil
}
