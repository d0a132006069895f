# reeve on a NixOS that boots from its own disk, and builds its generations with no network.
{ hostPkgs, ... }:
let
  configuration = source: hostPkgs.writeText "configuration.nix" ''
    { modulesPath, ... }:
    {
      imports = [
        ./hardware-configuration.nix
        (modulesPath + "/testing/test-instrumentation.nix")
        ${source}/packaging/nix/vm-machine.nix
      ];
      boot.loader.grub = { enable = true; device = "/dev/vda"; forceInstall = true; };
    }
  '';
in
{
  name = "reeve";
  globalTimeout = 2 * 60 * 60;

  nodes.machine = { config, pkgs, ... }: {
    imports = [ ./vm-machine.nix ];
    # All that the generations are made from must be on the disk.
    system.includeBuildDependencies = true;
    system.extraDependencies = [ pkgs.hello pkgs.cowsay pkgs.figlet (configuration config.services.reeve.package.src) ];
    virtualisation = { useBootLoader = true; cores = 2; memorySize = 4096; };
  };

  testScript = { nodes, ... }: ''
    import json

    def running():
        return machine.succeed("readlink -f /run/current-system")

    def default():
        return machine.succeed("readlink -f /nix/var/nix/profiles/system")

    def outcome():
        return json.loads(machine.succeed("reeve history --json"))[-1]["outcome"]

    def reboot():
        machine.shutdown()
        machine.start()
        machine.wait_for_unit("multi-user.target")

    machine.wait_for_unit("multi-user.target")
    machine.succeed(
        "nixos-generate-config",
        "install -m 644 ${configuration nodes.machine.services.reeve.package.src} /etc/nixos/configuration.nix",
        "nixos-rebuild boot",
    )
    reboot()
    machine.succeed("reeve --yes setup", "reeve catalogue build")
    first = running()

    with subtest("an install is a generation, and the one that nixos-rebuild builds"):
        machine.succeed("reeve --yes install hello", "hello")
        assert running() == default() != first
        assert running() == machine.succeed("cd /tmp && nixos-rebuild build >&2 && readlink -f result")

    with subtest("undo returns to the first system"):
        machine.succeed("reeve --yes undo")
        machine.fail("test -e /run/current-system/sw/bin/hello")
        assert running() == default() == first

    with subtest("the gate rolls back a change that stops a service"):
        machine.fail("reeve --yes install cowsay")
        assert outcome() == "rolled-back"
        assert running() == default() == first
        machine.wait_for_unit("canary.service")
        machine.fail("grep cowsay /etc/nixos/.reeve/managed.nix")

    with subtest("a trial that is not kept does not outlast a reboot"):
        machine.succeed("reeve --yes --trial 2m install figlet", "figlet tried")
        assert outcome() == "on-trial"
        assert running() != default() == first
        reboot()
        assert running() == first
        retry(lambda _: outcome() == "rolled-back")
        machine.fail("grep figlet /etc/nixos/.reeve/managed.nix")

    with subtest("a trial that is kept does"):
        machine.succeed("reeve --yes --trial 10m install figlet", "reeve keep")
        reboot()
        machine.succeed("figlet kept")
  '';
}
