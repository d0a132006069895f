"""A caller of the keeper's socket that is not reeve. `client.py NAME ARG...` runs one function."""
import grp
import json
import os
import socket
import subprocess
import sys
import threading
import time


class Keeper:
    def __init__(self):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect("/run/reeve/keeper.sock")

    def call(self, method, **parameters):
        try:
            self.socket.sendall(json.dumps({"method": "org.reeve.keeper." + method, "parameters": parameters}).encode() + b"\0")
        except OSError:
            pass  # a caller who is turned away is still told why
        reply = b""
        while not reply.endswith(b"\0"):
            more = self.socket.recv(1 << 16)
            if not more:
                raise ConnectionError("the keeper hung up")
            reply += more
        return json.loads(reply[:-1])["parameters"]

    def hang_up(self):
        """Returns once the keeper has let the connection go."""
        self.socket.shutdown(socket.SHUT_WR)
        self.socket.recv(1)

    def propose(self, package, **claims):
        return self.call("Propose", action={"action": "install", "packages": [package]}, **claims)


def say(label, reply):
    print(label + ":", reply.get("message") or reply.get("change", {}).get("outcome") or "done", flush=True)


def propose(package):
    print(Keeper().propose(package)["token"])


def use(method, token):
    extra = {"confirmed": True} if method == "Apply" else {}
    say(method, Keeper().call(method, token=token, **extra))


def watch(package):
    """Applies with a stream of replies, and prints each step's percentages."""
    keeper = Keeper()
    call = {"method": "org.reeve.keeper.Apply", "more": True, "parameters": {"token": keeper.propose(package)["token"], "confirmed": True}}
    keeper.socket.sendall(json.dumps(call).encode() + b"\0")
    steps, pending, continues = {}, b"", True
    while continues:
        more = keeper.socket.recv(1 << 16)
        if not more:
            raise ConnectionError("the keeper hung up")
        *frames, pending = (pending + more).split(b"\0")
        for reply in map(json.loads, frames):
            continues, progress = reply.get("continues"), reply["parameters"].get("progress")
            if progress:
                steps.setdefault(progress["step"], []).append(progress["percent"])
    print(json.dumps(steps))


def prompted(packages):
    """Applies twice with one token, while polkit's text agent serves this process."""
    ready, registered = os.pipe()
    agent = subprocess.Popen(["pkttyagent", "--process", str(os.getpid()), "--notify-fd", str(registered)], pass_fds=[registered])
    os.close(registered)
    os.read(ready, 1)
    with open("/proc/self/stat") as stat:
        print("pid=%d start=%s;" % (os.getpid(), stat.read().split()[21]))
    keeper = Keeper()
    for name in packages.split(","):
        token = keeper.propose(name)["token"]
        say("first", keeper.call("Apply", token=token, confirmed=True))
        say("second", keeper.call("Apply", token=token, confirmed=True))
    agent.kill()


def orphan(package):
    """Applies on a connection that a process made before it ended."""
    keeper = Keeper.__new__(Keeper)
    keeper.socket = socket.socket(socket.AF_UNIX)
    if os.fork() == 0:
        keeper.socket.connect("/run/reeve/keeper.sock")
        os._exit(0)
    os.wait()
    say("orphan", keeper.call("Apply", token=keeper.propose(package)["token"], confirmed=True))


def limits(package):
    keeper = Keeper()
    say("ninth proposal", [keeper.propose(package) for _ in range(9)][-1])
    others = [Keeper() for _ in range(4)]
    say("fifth connection", others[-1].call("Genome"))
    say("large message", others[0].call("Plan", words="a" * (2 << 20)))
    replies = [keeper.call("Genome") for _ in range(121)]
    say("by call 121", next(reply for reply in replies if "message" in reply))


def crowd():
    """As root, takes on one UID after another, until each of the totals is reached."""

    def connect(uid):
        os.seteuid(uid)
        keeper = Keeper()
        os.seteuid(0)
        return keeper

    os.setgroups([grp.getgrnam("sudo").gr_gid])
    held = [connect(2000 + n // 4) for n in range(16)]
    say("connection 16", held[-1].call("Genome"))
    say("connection 17", connect(2004).call("Genome"))
    say("root's connection", Keeper().call("Genome"))
    for keeper in held:
        keeper.hang_up()
    waiting = 0
    for uid in range(2000, 2009):
        keeper = connect(uid)
        replies = [keeper.call("Propose", action={"action": "hold", "packages": ["bash"]}) for _ in range(8)]
        waiting += sum("token" in reply for reply in replies)
        keeper.hang_up()
    say("after %d proposals" % waiting, replies[-1])


def flood(package, until):
    """Plans on three connections, and makes new ones without pause, while the file exists."""

    def plan(keeper):
        while os.path.exists(until):
            keeper.call("Plan", action={"action": "install", "packages": [package]})
            open("/tmp/flooding", "w").close()
            time.sleep(0.01)

    for keeper in [Keeper() for _ in range(3)]:
        threading.Thread(target=plan, args=[keeper]).start()
    while os.path.exists(until):
        Keeper().socket.close()
        time.sleep(0.001)


def agent(breaker, harmless):
    """Speaks as an agent with all the authority that an owner can give."""
    keeper = Keeper()
    say("authority", keeper.call("OpenAuthority"))
    token = keeper.propose(breaker, principal="agent")["token"]
    say("no gate", keeper.call("Apply", token=token, gate=False))
    say("breaker", keeper.call("Apply", token=token))
    for verb in "stop", "disable":
        say(verb, keeper.call("Propose", action={"action": "service", "unit": "reeve-keeper", "verb": verb}))
    say("remove", keeper.call("Propose", action={"action": "remove", "packages": ["reeve"]}))
    say("trial", keeper.call("Apply", token=keeper.propose(harmless)["token"], trial_seconds=600))
    say("keep", keeper.call("Keep"))


globals()[sys.argv[1]](*sys.argv[2:])
