package nixos

import "testing"

const nested = `{
  # services.opnssh.enable = true;
  services.printing.enable = true;
  services = {
    opnssh = {
      enable = true;
    };
  };
  environment.etc."motd".text = 1;
}`

func TestAnOptionIsFoundOnItsLineHoweverItIsNested(t *testing.T) {
	for option, want := range map[string]int{"services.opnssh": 5, "services.opnssh.enable": 6, "environment.etc.motd.text": 9, "boot.loader": 0} {
		if got := lineOf(nested, option); got != want {
			t.Errorf("%s is on line %d, not %d", option, want, got)
		}
	}
}

func FuzzLineOf(f *testing.F) {
	f.Add(nested, "services.opnssh")
	f.Add("a=\n", "\xff..(")
	f.Fuzz(func(t *testing.T, text, option string) {
		if line := lineOf(text, option); line < 0 || line > len(text) {
			t.Errorf("line %d", line)
		}
	})
}
