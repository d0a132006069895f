package catalogue

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"reeve/internal/base/account"
	"reeve/internal/base/process"
	"reeve/internal/core/host"
)

// BuildCommand is the word after `reeve catalogue` that opens the catalogue with Wait.
const BuildCommand = "build"

// Outdated is said where an index that is being replaced may have spoiled an answer.
const Outdated = "The catalogue of this system's nixpkgs is being built, so this answer is from the last one. `reeve catalogue build` waits for it."

// meanwhile returns the last index, once another process is building the next. Otherwise it returns nil.
func (o *opener) meanwhile() *Catalogue {
	if !o.hurried {
		return nil
	}
	c, err := Existing()
	if err != nil {
		return nil
	}
	c.outdated = true
	c.rebuild = func() (index, error) {
		o.damaged = true
		return o.build(context.Background())
	}
	if !o.startBuilder() {
		c.Close()
		return nil
	}
	return c
}

// startBuilder reports whether a build is under way that can save its result.
func (o *opener) startBuilder() bool {
	impatient, cancel := context.WithCancel(context.Background())
	cancel()
	quiet := *o
	quiet.report = host.Quiet
	lock, err := quiet.lock(impatient)
	if err != nil {
		return err == context.Canceled // another process has the turn
	}
	lock.Close()
	program, err := process.Sibling("reeve")
	if err != nil {
		return false
	}
	// A pipe would close with this process, and end the builder at its next word.
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return false
	}
	defer null.Close()
	me := account.Account{UID: uint32(os.Geteuid())}
	child, err := process.Command{
		Program: program, Args: []string{"catalogue", BuildCommand}, Stdout: null, Stderr: null, Survives: true, Timeout: process.Forever,
		Env: append(process.ProxyEnv(), "XDG_CACHE_HOME="+filepath.Dir(o.cache), "XDG_CONFIG_HOME="+filepath.Dir(me.ConfigDir())),
	}.Start(context.Background())
	if err != nil {
		return false
	}
	syscall.Setpriority(syscall.PRIO_PGRP, child.PID(), 10) // it only takes a larger share without this
	go child.Wait()
	return true
}
