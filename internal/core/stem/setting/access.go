package setting

import (
	"reeve/internal/base/process"
	"reeve/internal/core/ident"
	"reeve/internal/core/stem/access"
)

// On Debian these three take root even to be planned, and have a driver of their own in host/access.

func firewall() Row {
	return Row{
		Read: access.FirewallNow, Apart: true,
		Needs: func(value string) []string {
			if _, err := process.Find("ufw"); err != nil && value == "on" {
				return []string{"ufw"}
			}
			return nil
		},
		NixOS: NixOS{
			Options: func(value string) []Option { return []Option{{"networking.firewall.enable", value == "on"}} },
			Value:   switchOf, Unset: "on",
		},
	}
}

const sshSettings = "services.openssh.settings."

func passwordLogin() Row {
	return Row{
		Read: func() string { return access.LoginNow(ident.PasswordLogin) }, Apart: true,
		NixOS: NixOS{
			Options: func(value string) []Option {
				if value == "on" {
					return []Option{{sshSettings + "PasswordAuthentication", true}}
				}
				return []Option{{sshSettings + "PasswordAuthentication", false}, {sshSettings + "KbdInteractiveAuthentication", false}}
			},
			Value: switchOf, Unset: "on",
		},
	}
}

func rootLogin() Row {
	return Row{
		Read: func() string { return access.LoginNow(ident.RootLogin) }, Apart: true, Former: []string{access.KeysOnly},
		NixOS: NixOS{
			Options: func(value string) []Option {
				return []Option{{sshSettings + "PermitRootLogin", map[string]string{"on": "yes", "off": "no"}[value]}}
			},
			Value: switchOf, Unset: access.KeysOnly,
		},
	}
}

// switchOf is "" for a value that is neither on nor off.
func switchOf(option string) string {
	return map[string]string{"true": "on", "yes": "on", "false": "off", "no": "off"}[option]
}
