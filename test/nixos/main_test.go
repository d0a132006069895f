package nixos_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"reeve/internal/core/host/nixos"
	"reeve/internal/core/policy"
)

// TestMain also lets a test call the package's plain functions inside a bed.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "call" {
		os.Exit(m.Run())
	}
	if err := call(context.Background(), os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func call(ctx context.Context, name string) error {
	if name == "serve" {
		return serve()
	} else if name == "nixpkgs" {
		path, revision, err := nixos.Nixpkgs(ctx)
		fmt.Println(path, revision)
		return err
	}
	connection, err := nixos.Connect(ctx, policy.NixOS{}, "")
	if err != nil {
		return err
	}
	fmt.Println(strings.Join(append(connection.Steps, connection.Manual), "\n"))
	return connection.Make(ctx)
}

// serve offers /srv/www on the bed's loopback, and lists in /run/served what was asked for.
func serve() error {
	listener, err := net.Listen("tcp", "127.0.0.1:8099")
	if err != nil {
		return err
	}
	log, err := os.Create("/run/served")
	if err != nil {
		return err
	}
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(log, r.URL.Path)
		http.FileServer(http.Dir("/srv/www")).ServeHTTP(w, r)
	}))
}
