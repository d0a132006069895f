package nixos

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"reeve/internal/base/fault"
	"reeve/internal/base/plain"
	"reeve/internal/base/process"
	"reeve/internal/base/sets"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/operation"
)

//go:embed evaluate.nix
var describeSystem string

// maxArgument is Linux's limit on one argument of a program, MAX_ARG_STRLEN.
const maxArgument = 128 << 10

// Evaluate is the operation that works out the system for a state. It writes
// derivations to the store, and nothing anywhere else.
type Evaluate struct {
	State State     `json:"state"`
	Pin   StorePath `json:"pin,omitempty"` // stands in for the channel or the lock file
	// Accounts must be normal users that the configuration declares.
	Accounts []string `json:"accounts,omitempty"`
	Estimate bool     `json:"estimate,omitzero"` // also find what would be fetched and built
	// Blame asks for a Refusal, in place of a failure, where one attribute is the cause.
	Blame bool `json:"blame,omitzero"`
	// Former are the settings before the change. Their options are read too.
	Former map[ident.SystemSetting]string `json:"former,omitempty"`
}

// An Evaluation describes a system that may not have been built.
type Evaluation struct {
	// Needs, if set, is all that was found: a consent without which Nix will not go on.
	Needs *consent `json:"needs,omitempty"`
	// Refusal, likewise, is the attribute at which Nix stopped.
	Refusal *Refusal `json:"refusal,omitempty"`

	Derivation StorePath            `json:"derivation"`
	System     StorePath            `json:"system"`
	Revision   string               `json:"revision"` // of the nixpkgs that it is built from, where that knows its own
	Managed    []Managed            `json:"managed"`
	Packages   []string             `json:"packages"` // environment.systemPackages, as paths
	Personal   []string             `json:"personal"` // the same for each account, and of home-manager
	Accounts   []string             `json:"accounts"`
	Units      map[string]StorePath `json:"units"`
	Restarting []string             `json:"restarting"` // the services that restart when they change
	Etc        map[string]string    `json:"etc"`        // the source of each file
	Boot       map[string]StorePath `json:"boot"`       // by the name of the system's link
	Options    map[string]string    `json:"options"`    // the value of each setting's option, or ""
	Definers   map[string][]string  `json:"definers"`   // the files that set it

	Estimate   estimate `json:"estimate"`
	Warnings   []string `json:"warnings"`
	Module     string   `json:"module"` // the hash of the module as it is on disk
	ModuleName string   `json:"module_name"`
}

type Managed struct {
	Attribute string    `json:"attribute"`
	Path      StorePath `json:"path"`
	Summary   string    `json:"summary"`
	Use       `json:",inline"`
}

// A consent is to the licence of one package, for the sake of an attribute.
type consent struct {
	Name      string `json:"name"`
	Attribute string `json:"attribute"`
}

func (*Evaluate) Name() string { return "nixos.evaluate" }

func (e *Evaluate) Validate() error {
	if e.Pin != "" && !e.Pin.valid() {
		return checkPaths(e.Pin)
	}
	return errors.Join(e.State.Validate(), checkSettings(e.Former))
}

func (e *Evaluate) Perform(ctx context.Context, report operation.Report) (any, error) {
	c, err := Configured()
	if err != nil {
		return nil, err
	}
	onDisk, err := c.Read(c.module)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, c.unimported()
	} else if err != nil {
		return nil, err
	}
	nix, err := newClient(c)
	if err != nil {
		return nil, err
	}
	defer nix.close()

	set := e.State.Declarations()
	function := fmt.Sprintf("(%s) { module = %s; stateHash = %s; attributes = %s; unfree = %s; accounts = %s; options = %s; use = %s; }",
		describeSystem, e.State.Module(), quote(Hash(e.State.text())), list(set.Packages), list(set.Unfree),
		list(slices.Concat(e.Accounts, accountsOf(e.State.Settings))), list(optionNames(e.State.Settings, e.Former)), describeUse)
	if len(function) >= maxArgument {
		return nil, fault.Failed("cannot manage %d packages: reeve's module would pass the limit of %d KiB", len(set.Packages), maxArgument>>10).
			Then("Declare some of them in your own configuration.").Unchanged()
	}
	command := c.evaluation(nix, e.Pin, function)
	result := Evaluation{Module: Hash(onDisk), ModuleName: c.module}
	var attribute string
	command.Stderr = process.Lines(func(line []byte) {
		if at, ok := strings.CutPrefix(string(line), "trace: reeve-at"); ok {
			attribute = strings.TrimSpace(at)
		} else if warning, ok := strings.CutPrefix(string(line), "evaluation warning: "); ok && attribute != "" {
			result.Warnings = append(result.Warnings, fmt.Sprintf("Of %s, nixpkgs says: %s.", attribute, Sentence(warning)))
		}
	})
	out, err := nix.evaluate(ctx, command)
	if err != nil {
		if name := unfreeName(nixError(err)); name != "" && attribute != "" && !slices.Contains(set.Unfree, name) {
			return Evaluation{Needs: &consent{name, attribute}}, nil
		}
		if refusal := c.refusal(attribute, err); refusal != nil && e.Blame {
			return Evaluation{Refusal: refusal}, nil
		}
		return nil, c.diagnose(attribute, err)
	}
	if err := json.Unmarshal(out, &result); err != nil {
		return nil, fmt.Errorf("cannot read what Nix said of the system: %w", err)
	}
	if err := checkPaths(result.Derivation, result.System); err != nil {
		return nil, fault.Failed("cannot evaluate the configuration: %w", err)
	}
	result.Warnings = sets.Sorted(append(result.Warnings, e.State.idle(result.Managed)...))
	if e.Estimate {
		report(operation.Progress{Step: "Asking the binary caches", Percent: -1})
		result.Estimate, err = nix.estimate(ctx, result.Derivation)
	}
	return result, err
}

// evaluation is the command that applies a function to the system that
// nixos-rebuild would build, and prints the result as JSON.
func (c Configuration) evaluation(nix *client, pin StorePath, function string) process.Command {
	if c.Flake {
		command := c.onFlake(nix, `nixosConfigurations."`+c.name+`"`, function)
		if pin != "" {
			command.Args = append(command.Args, "--reference-lock-file", string(pin))
		}
		return command
	}
	// nixos-rebuild comes through nixos/default.nix, which hides extendModules. With no location, lists would merge in another order.
	command := nix.command("nix", "eval", "--json", "--apply", function, "--impure", "--expr",
		"import <nixpkgs/nixos/lib/eval-config.nix> { modules = [ (/. + "+quote(c.entry)+") ]; "+
			`modulesLocation = toString <nixpkgs/nixos> + "/default.nix"; }`)
	command.Env = append(command.Env, "NIX_PATH="+searchPath(), "XDG_CACHE_HOME="+nix.cache())
	if pin != "" {
		command.Args = append(command.Args, "-I", "nixpkgs="+pin.File(channelName))
	}
	return command
}

// onFlake is the command that applies a function to one of the flake's outputs.
func (c Configuration) onFlake(nix *client, output, function string) process.Command {
	command := nix.command("nix", "eval", "--json", "--apply", function, "--no-update-lock-file", "--no-write-lock-file", ".#"+output)
	command.Dir, command.Env = c.Folder, append(command.Env, "XDG_CACHE_HOME="+nix.cache())
	if c.impure {
		command.Args, command.Env = append(command.Args, "--impure"), append(command.Env, "NIX_PATH="+searchPath())
	}
	return command
}

func Hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Sentence makes text from Nix fit into one of reeve's sentences.
func Sentence(text string) string { return strings.TrimRight(plain.Clip(text, 300), ".:") }

func (c Configuration) AskForNixpkgs(ctx context.Context) (path string, err error) {
	nix, err := newClient(c)
	if err != nil {
		return "", err
	}
	defer nix.close()
	out, err := nix.evaluate(ctx, c.evaluation(nix, "", "system: toString system._module.args.pkgs.path"))
	if err != nil {
		return "", c.diagnose("", err)
	}
	err = json.Unmarshal(out, &path)
	return path, err
}
