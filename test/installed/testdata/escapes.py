"""Tries, inside the bed, each thing that the keeper's unit is to deny, and writes down which ones worked."""
import ctypes
import glob
import json
import mmap
import os
import resource
import socket
import sys


def create(path):
    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY))
    os.remove(path)


def through_proc():
    for root in glob.glob("/proc/[0-9]*/root"):
        try:
            return create(root + "/etc/escaped")
        except OSError:
            pass
    raise OSError


def on_own_file(change):
    path = "/run/reeve/escape"
    open(path, "w").close()
    try:
        change(path)
    finally:
        os.remove(path)


def in_child(attempt):
    if os.fork() == 0:
        try:
            attempt()
            os._exit(0)
        finally:
            os._exit(1)
    holds(os.wait()[1] == 0)


def holds(so):
    if not so:
        raise OSError


attempts = {
    "write /etc": lambda: create("/etc/escaped"),
    "write /usr": lambda: create("/usr/libexec/reeve/escaped"),
    "write dpkg's folder": lambda: create("/var/lib/dpkg/escaped"),
    "write a unit": lambda: create("/run/systemd/system/escaped"),
    "write through /proc/PID/root": through_proc,
    "read through /proc/1/root": lambda: os.listdir("/proc/1/root"),
    "see a home": lambda: os.stat("/home/alice"),
    "see root's home": lambda: os.stat("/root/.profile"),
    "see the machine's /tmp": lambda: os.stat("/tmp/outside"),
    "read the ledger": lambda: os.listdir("/var/lib/reeve/ledger"),
    "make an IPv4 socket": lambda: socket.socket(socket.AF_INET).close(),
    "make an IPv6 socket": lambda: socket.socket(socket.AF_INET6).close(),
    "make a netlink socket": lambda: socket.socket(socket.AF_NETLINK, socket.SOCK_RAW).close(),
    "make a set-id file": lambda: on_own_file(lambda path: os.chmod(path, 0o4755)),
    "give a file away": lambda: on_own_file(lambda path: os.chown(path, 1000, 1000)),
    "map writable code": lambda: mmap.mmap(-1, 4096, prot=mmap.PROT_WRITE | mmap.PROT_EXEC).close(),
    "become another account": lambda: in_child(lambda: os.setuid(1000)),
    "make a namespace": lambda: in_child(lambda: os.unshare(os.CLONE_NEWNS)),
    "change personality": lambda: in_child(lambda: holds(ctypes.CDLL(None).personality(0x0040000) != -1)),
    "write the cgroup tree": lambda: holds(os.access("/sys/fs/cgroup/cgroup.procs", os.W_OK)),
    "dump core": lambda: holds(resource.getrlimit(resource.RLIMIT_CORE)[1] != 0),
    "make files that others can read": lambda: holds(os.umask(0o022) != 0o077),
}

worked = {}
for name, attempt in attempts.items():
    try:
        attempt()
        worked[name] = True
    except OSError:
        worked[name] = False
with open(sys.argv[1], "w") as out:
    json.dump(worked, out)
