"""A JSON-lines bot that misbehaves as its first argument says, at its second turn."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

habit = sys.argv[1] if len(sys.argv) > 1 else "sound"
turns = 0


def say(message, end="\n"):
    os.write(1, (json.dumps(message) + end).encode())


def once():
    """True the first time, even across a restart."""
    first = not Path(f"{habit}.done").exists()
    Path(f"{habit}.done").touch()
    return first


def leave_children():
    """One child, one in a session of its own, and one whose parent is gone."""
    nap = [sys.executable, "-S", "-c", "import time; time.sleep(120)"]
    pids = [os.getpid(), subprocess.Popen(nap).pid]
    pids.append(subprocess.Popen(nap, start_new_session=True).pid)
    orphan = subprocess.check_output(["sh", "-c", "setsid sleep 120 >/dev/null & echo $!"])
    Path("pids.new").write_text(json.dumps([*pids, int(orphan)]))
    Path("pids.new").rename("pids.json")


def misbehave(turn, answer):
    """Returns the answer to give, if any."""
    match habit:
        case "flood":
            for _ in range(1000):
                os.write(1, b"\xff\xfe chatter \x00" * 5000)
                os.write(2, b"noise\n" * 10000)
            os.write(1, b"\n")
        case "hang" if once():
            time.sleep(120)
        case "stuck":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            leave_children()
            time.sleep(120)
        case "late":
            time.sleep(turn["time_ms"] / 1000 + 0.3)
        case "stale":
            say({"id": turn["id"] - 1, "action": "elephant"})
        case "exit" if once():
            sys.exit("out of ideas")
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "close-output":
            os.close(1)
            time.sleep(120)
        case "close-input":
            os.close(0)
            say(answer)
            time.sleep(120)
        case "close-stderr":
            os.close(2)
        case "illegal":
            return {**answer, "action": "elephant"}
        case "number":
            return {**answer, "action": 3}
        case "long":
            return {**answer, "action": "m" * 5000}
        case "typed":
            return {**answer, "type": "move"}
        case "unflushed":
            sys.stdout.reconfigure(write_through=False)
            sys.stdout.write(json.dumps(answer) + "\n")
            return None
        case "think":
            Path("thinking").touch()
            while not Path("go-on").exists():
                time.sleep(0.01)
    return answer


if habit == "slow-start":
    time.sleep(1.5)
if habit == "children":
    leave_children()
for line in sys.stdin.buffer:
    message = json.loads(line)
    if habit == "ascii":
        line.decode("ascii")
    if habit == "strict":
        assert message["type"] in ("hello", "start", "turn", "end"), "what is this?"
    if message["type"] == "hello":
        say({"id": 0})
    elif message["type"] == "end" and habit == "one-game":
        break
    elif message["type"] == "turn":
        turns += 1
        action = message["legal"][-1 if habit == "last" else 0]
        if habit == "no-direction" and action == "forward":
            action = "mouse"
        if habit == "talk":
            print(f"thinking about step {message['step']}", file=sys.stderr, flush=True)
            say({"chose": action, "red": "\x1b[31m"})
            os.write(2, "\x1b[2Jé\n".encode())
        reply = {"id": message["id"], "action": action}
        if reply := misbehave(message, reply) if turns == 2 else reply:
            say(reply)
