# The keys of /etc/reeve/policy.toml, as options. One that is null is left out
# of the file, so the defaults are reeve's own and stand nowhere else.
lib:
let
  inherit (lib.types) attrsOf bool enum ints listOf nullOr str strMatching submodule;
  key = type: description: lib.mkOption { type = nullOr type; default = null; inherit description; };
  required = type: description: lib.mkOption { inherit type description; };
  table = options: submodule { inherit options; };

  paths = listOf (strMatching "~|~?/.*");
  roots = listOf (enum [ "packages" "services" "hardware" "desktop" "dev" "user" ]);
in
{
  autonomy = key (ints.between 0 4) "What the agent may do without asking.";
  keep_traces = key bool "Whether conversations are kept.";
  protected_paths = key paths "Paths that the agent never reads, beyond the built-in ones.";
  filesystem_read = key paths "Where the agent may read.";
  filesystem_write = key paths "Where the agent may write.";
  option_roots = key roots "The parts of the genome that the agent may change.";
  cloud_classes = key (listOf (enum [ "public" "request" "machine" "personal" ])) "The classes of data that go to a cloud unasked.";
  tpm = key str "The TPM's device, or a simulator's socket.";

  budgets = {
    egress_mib_per_day = key ints.unsigned "How much may leave the machine in a day.";
  };

  commands = key (listOf (table {
    operation = required str "A destructive operation.";
    target = required str "The one exact target on which it may go unasked.";
  })) "Narrow exceptions to the rule that destroying something asks.";

  mcp = {
    clients = key (attrsOf (table {
      option_roots = key roots "What this client may propose changes to.";
    })) "Other agents that call `reeve mcp`, by name.";
    servers = key (attrsOf (table {
      command = required (listOf str) "The program, by its absolute path, and its arguments.";
      tools = key (listOf str) "The only tools that may be called.";
      read = key paths "The paths that its sandbox shows.";
    })) "The servers whose tools the agent may use, by name.";
  };

  nixos = {
    # A string, because a path would name a copy in the store.
    configuration = key (strMatching "/.*") "The folder of this system's configuration, where it is not /etc/nixos.";
    name = key str "This system's name under a flake's nixosConfigurations, where it is not the host's name.";
    impure = key bool "Whether the flake is evaluated as with --impure.";
  };
}
