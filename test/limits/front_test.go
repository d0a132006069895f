package limits

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"reeve/test/product"
)

func TestARequestIsRefusedPastItsLimits(t *testing.T) {
	person := product.NewPerson(t)
	var names, entries []string
	for i := range 33 {
		names, entries = append(names, fmt.Sprint("tool", i)), append(entries, fmt.Sprintf(`"tool%d":{"pname":"tool%[1]d"}`, i))
	}
	if err := os.WriteFile(person.Home+"/tools", []byte("{"+strings.Join(entries, ",")+"}"), 0o644); err != nil {
		t.Fatal(err)
	}
	explain := func(words string, flags ...string) product.Result {
		return product.Run(t, product.Capped(person.Reeve(t, append(append([]string{"explain", "--catalogue", "tools"}, flags...), words)...)))
	}
	explain(fmt.Sprintf("%4096s", "install tool1")).Exits(0)
	explain(strings.Repeat("a", 128<<10-1)).Exits(2).Says("the limit is 4096")
	explain("install " + strings.Join(names[:32], ", ")).Exits(0)
	explain("install " + strings.Join(names, ", ")).Exits(2).Says("more than 32 packages")
	explain(strings.Repeat("so ", 200) + "undo").Exits(2).Says("too long to read without a model")
	explain("upgrade", "--trial", "24h").Exits(0)
	explain("upgrade", "--trial", "24h1s").Exits(2).Says("to 24 hours")

	event := func(title, length string) product.Result {
		return explain(`schedule "` + title + `" tomorrow at 9am for ` + length)
	}
	event(strings.Repeat("é", 100), "24 hours").Exits(0)
	event(strings.Repeat("é", 100)+"a", "5 minutes").Exits(2).Says("200")
	event("Nap", "1441 minutes").Exits(2).Says("5 to 1440")

	// The longest sentences that the grammar reads, made of what its patterns go back over.
	for _, words := range []string{"keep the tool1 to", "a tool1 for not", "i want that is installed", "remove , and", "schedule at 3 for", "command not found :", "apt install x &&"} {
		if r := explain(strings.Repeat(words+" ", 200/len(strings.Fields(words)))); r.Code < 0 || r.Code > 3 {
			t.Errorf("%q did not end within the cap: %s", words, r)
		}
	}
}

func TestALoginRefusesAThemeFilePastItsLimit(t *testing.T) {
	person := product.NewPerson(t)
	for make, says := range map[string]string{"truncate -s 64G": "limit of 4096 bytes", "mkfifo": "not a regular file", "ln -s /dev/zero": "it is a link"} {
		const file = " .local/state/reeve/theme.json"
		product.Run(t, person.Command("sh", "-ec", "umask 077; mkdir -p .local/state/reeve; rm -f"+file+"; "+make+file)).Exits(0)
		product.Run(t, product.Capped(person.Reeve(t, "theme-restore"))).Exits(1).Says(says)
	}
}
