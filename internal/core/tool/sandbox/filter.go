package sandbox

import (
	"encoding/binary"
	"runtime"

	"golang.org/x/sys/unix"

	"reeve/internal/base/fault"
)

// filter returns the seccomp program, which closes what namespaces leave open.
// A read-only mount does not stop connect, so there are no Unix sockets, and no
// io_uring, which could make one. The kernel's keyrings are the person's own.
func filter() ([]byte, error) {
	arch, known := map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
	}[runtime.GOARCH]
	if !known {
		return nil, fault.Failed("cannot make the sandbox: it has no system call filter for %s", runtime.GOARCH).WithCode(Unavailable)
	}
	// Offsets in struct seccomp_data; an argument's low half comes first on these machines.
	const number, architecture, first, second = 0, 4, 16, 24
	const allow, deny, absent = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM), unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	type code = []unix.SockFilter
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	answer := func(with uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: with} }
	var program code
	// when runs body, which must answer, if the test holds of what was loaded.
	when := func(test uint16, value uint32, body ...unix.SockFilter) {
		program = append(append(program, unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jf: uint8(len(body))}), body...)
	}
	// only allows the values given, and denies the rest.
	only := func(values ...uint32) (body code) {
		for i, value := range values {
			body = append(body, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jt: uint8(len(values) - i)})
		}
		return append(body, answer(deny), answer(allow))
	}
	masked := func(offset, bits uint32, values ...uint32) code {
		return append(code{load(offset), {Code: unix.BPF_ALU | unix.BPF_AND, K: bits}}, only(values...)...)
	}

	program = code{load(architecture), {Code: unix.BPF_JMP | unix.BPF_JEQ, K: arch, Jt: 1}, answer(unix.SECCOMP_RET_KILL_PROCESS), load(number)}
	when(unix.BPF_JGE, 0x40000000, answer(absent)) // the x32 calls
	// These families stay inside the empty network namespace. Others, such as vsock, do not.
	when(unix.BPF_JEQ, unix.SYS_SOCKET, masked(first, ^uint32(0), unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)...)
	// One end of a datagram pair could still send to any path.
	when(unix.BPF_JEQ, unix.SYS_SOCKETPAIR, masked(second, 0xf, unix.SOCK_STREAM, unix.SOCK_SEQPACKET)...)
	when(unix.BPF_JEQ, unix.SYS_CLONE, masked(first, unix.CLONE_NEWUSER, 0)...)
	// clone3 hides its flags behind a pointer; told that it is absent, libc uses clone.
	for _, call := range []uint32{unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP} {
		when(unix.BPF_JEQ, call, answer(absent))
	}
	for _, call := range []uint32{
		unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_BPF,
		unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_SYSLOG,
	} {
		when(unix.BPF_JEQ, call, answer(deny))
	}
	return binary.Append(nil, binary.NativeEndian, append(program, answer(allow)))
}
