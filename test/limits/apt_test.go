package limits

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reeve/test/product"
)

func TestTheStemRefusesWhatIsPastItsLimits(t *testing.T) {
	person := product.NewPerson(t)
	if err := os.Chmod(person.Home, 0o700); err != nil {
		t.Fatal(err)
	}
	// ask hands the stem a request, padded with a hole to at least that size.
	ask := func(operation, parameters string, size int) product.Result {
		cmd := person.Command("/bin/sh", "-ec", `umask 077; cat >request.json; truncate -s ">$1" request.json; : >reply.jsonl; "$0"; cat reply.jsonl`,
			filepath.Join(product.Dir(t), "reeve-stem"), fmt.Sprint(size))
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"format":1,"operation":%q,"parameters":%s}`, operation, parameters))
		return product.Run(t, product.Capped(cmd))
	}
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	const move = `{"id":"aa","to":{"name":"aa","arch":"all","version":"1"}}`

	ask("apt.refresh", "{}", 1<<40).Exits(1).Says("larger than the limit of 8388608 bytes")
	ask("apt.apply", `{"work":{"id":"A","base":"a","moves":`+list(move, 20001)+"}}", 0).Says(`"refused"`, "at most 20000 items")
	ask("apt.purge", `{"packages":`+list(`"aa"`, 20001)+"}", 0).Says(`"refused"`, "too many packages")
	ask("systemd.control", `{"steps":`+list(`{"unit":"none.service","verb":"stop"}`, 257)+"}", 0).Says(`"refused"`, "to 256 steps")
}

func TestTheKeeperStopsReadingAnEndlessCall(t *testing.T) {
	person := product.NewPerson(t)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(t.TempDir(), "s")})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		t.Fatal(err)
	}
	keeper := product.Capped(person.Command(filepath.Join(product.Dir(t), "reeve-keeper")))
	keeper.ExtraFiles = []*os.File{socket}
	if err := keeper.Start(); err != nil {
		t.Fatal(err)
	}
	defer keeper.Wait()
	defer keeper.Process.Kill()
	conn, err := net.Dial("unix", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	socket.Close()
	listener.Close() // so that a keeper which dies takes the connection along
	for chunk := bytes.Repeat([]byte("["), 1<<16); err == nil; {
		_, err = conn.Write(chunk)
	}
	if reply, _ := io.ReadAll(conn); !bytes.Contains(reply, []byte("larger than the limit of 1 MiB")) {
		t.Errorf("got %q", reply)
	}
}
