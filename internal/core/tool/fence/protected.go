package fence

import (
	"strings"

	"reeve/internal/base/layout"
)

// builtIn is what no tool reads or writes, whatever the fences say.
func builtIn() []Group {
	row := func(what, patterns string, except ...string) Group {
		return Group{what, strings.Fields(patterns), except}
	}
	return []Group{
		row("SSH keys", `.ssh id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk *.ppk /etc/ssh/ssh_host_*_key`),
		row("GPG and other private keys", `.gnupg .config/sops .config/age .minisign .pki *.p12 *.pfx /etc/ssl/private`),
		row("a password store", `.password-store .passage *.kdbx .local/share/gopass .config/gopass .config/keepassxc
			.config/Bitwarden* .config/rbw .local/share/rbw .config/1Password .config/op .vault-token`),
		row("a keyring", `.local/share/keyrings .gnome2/keyrings .local/share/kwalletd .local/share/python_keyring
			.Xauthority .ICEauthority`),
		row("cloud credentials", `.aws .azure .config/gcloud .boto .s3cfg .oci .config/doctl .config/hcloud .fly
			.config/rclone .config/.wrangler .cloudflared .terraform.d .terraformrc *.tfstate *.tfstate.backup .pulumi/credentials.json`),
		row("cluster and database credentials", `.kube kubeconfig .talos .minikube .config/helm .docker
			.config/containers/auth.json .pgpass .my.cnf .mylogin.cnf`),
		row("forge credentials", `.git-credentials .config/git/credentials .config/gh .config/hub .config/glab-cli
			.config/tea .netrc .authinfo .authinfo.gpg`),
		row("package-registry credentials", `.npmrc .yarnrc.yml .pypirc .config/pypoetry/auth.toml .cargo/credentials
			.cargo/credentials.toml .gem/credentials .local/share/gem/credentials .m2/settings.xml .gradle/gradle.properties
			.composer/auth.json .config/composer/auth.json .nuget/NuGet .config/cachix .config/nix/netrc /etc/nix/netrc
			/etc/apt/auth.conf /etc/apt/auth.conf.d`),
		row("a browser profile", `.mozilla .config/mozilla .cache/mozilla .librewolf .zen .config/google-chrome*
			.cache/google-chrome* .config/chromium .cache/chromium .config/BraveSoftware .config/microsoft-edge*
			.config/vivaldi .config/opera .local/share/epiphany .local/share/qutebrowser snap/chromium snap/brave .var/app`),
		row("a mail or chat profile", `.thunderbird .config/evolution .local/share/evolution .local/share/geary
			.local/share/akonadi .mutt .muttrc .config/mutt .config/neomutt .config/aerc .msmtprc .mbsyncrc .offlineimaprc
			.fetchmailrc Maildir .config/Signal .config/Slack .config/discord .config/Element .local/share/TelegramDesktop`),
		row("a shell history", `.*_history .history .histfile .zhistory .lesshst .viminfo fish_history
			.local/share/atuin .config/nushell/history.*`),
		row("an environment file", `.env .env.*`, ".env.example", ".env.sample", ".env.template"),
		row("another AI tool's tokens", `.claude .claude.json .config/claude .codex .gemini .copilot .config/github-copilot
			.cursor .config/Cursor .codeium .continue .aider.conf.yml .config/io.datasette.llm .local/share/opencode
			.config/openai .anthropic .huggingface .cache/huggingface/token .cache/huggingface/stored_tokens`),
		row("reeve's own key and state", `.config/reeve .local/state/reeve .cache/reeve `+layout.Run),
		row("reeve's own key and state", layout.State+"/*", "genome"),
		row("the system's secrets", `/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/sudoers /etc/sudoers.d
			/etc/NetworkManager/system-connections /etc/wpa_supplicant /etc/wireguard /etc/credstore /etc/credstore.encrypted
			/run/secrets /run/secrets.d /run/agenix /run/agenix.d /run/keys /run/credentials /run/user`),
		row("the kernel's files", `/proc /sys /dev`),
	}
}

// system lists what the scribe never writes, even for root inside a write
// fence of "/": the system changes through the keeper alone.
func system() []string {
	return strings.Fields(`/etc /usr /bin /sbin /lib /lib32 /lib64 /boot /efi /nix /opt /run/systemd /run/udev
		/run/current-system /run/wrappers /var/lib /var/cache /var/log /var/spool`)
}
