package limits

import (
	"fmt"
	"strings"
	"testing"

	"reeve/test/bed"
	"reeve/test/product"
)

// nixRepeat fills in form with each number below n.
func nixRepeat(form string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, form, i)
	}
	return b.String()
}

func TestTheGenomePolicyAndChannelRefuseWhatIsPastTheirLimits(t *testing.T) {
	t.Parallel()
	b := bed.Boot(t, bed.Options{})
	capped := func(args ...string) product.Result { return product.Run(t, product.Capped(b.Command(args...))) }
	b.Sh(`reeve export /root/export; mkdir -p /var/lib/reeve/genome /etc/reeve; cd /root
		for key in root release; do ssh-keygen -q -t ed25519 -N '' -f $key; done
		/opt/reeve/reeve-channel init site --root-key root --release-key release --online-keys online`)
	var (
		sync    = []string{"reeve", "--yes", "sync"}
		syncDir = []string{"reeve", "--yes", "sync", "/root/export"}
		publish = []string{"env", "-C", "/root", "/opt/reeve/reeve-channel", "publish", "site", "manifest", "--release-key=release", "--online-keys=online"}
		key     = strings.Repeat("A", 43) + "="
	)
	const genome, export = "/var/lib/reeve/genome/", "/root/export/genome/"
	for _, c := range []struct {
		file, text string
		command    []string
		exit       int
		want       string
	}{
		{genome + "packages.toml", "[packages]\n" + nixRepeat("p%d={}\n", 600_000), sync, 1, "limit of 20000 entries"},
		{genome + "packages.toml", "packages={" + nixRepeat("p%d={},", 600_000) + "z={}}", sync, 1, "limit of 20000 entries"},
		{genome + "packages.toml", "a=" + strings.Repeat("[", 4<<20), sync, 1, "packages.toml, line 1"},
		{genome + "packages.toml", strings.Repeat("#", 8<<20+1), sync, 1, "limit"},
		{genome + "sources.toml", "[cache_keys]\n" + nixRepeat("k%d={key='"+key+"'}\n", 17), sync, 1, "17 cache keys, and the limit is 16"},
		{export + "packages.toml", "[packages]\n" + nixRepeat("p%d={}\n", 80_000), syncDir, 2, "limit of 20000 entries"},
		{export + "packages.toml", strings.Repeat("#", 1<<20), syncDir, 2, "limit of 1 MiB"},
		{export + "dev.toml", "capabilities.docker.accounts=[" + nixRepeat("'a%d',", 80_000) + "]", syncDir, 2, "more than 256 accounts"},
		{"/etc/reeve/policy.toml", strings.Repeat("#", 256<<10+1), sync, 1, "limit"},
		{"/root/manifest", `{"format":1,"release":"1"}` + strings.Repeat(" ", 1<<20), publish, 1, "limit"},
		{"/root/manifest", `{"format":1,"release":"1","cache_keys":[` + nixRepeat(`"k%d:`+key+`",`, 16) + `"z:` + key + `"]}`, publish, 2, "the limit is 16"},
	} {
		b.Sh("touch " + c.file + "; cp " + c.file + " /root/was")
		b.Write(c.file, c.text)
		capped(c.command...).Exits(c.exit).Says(c.want)
		b.Must("cp", "/root/was", c.file)
	}
}
