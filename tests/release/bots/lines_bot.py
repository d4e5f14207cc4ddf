"""A repeatable JSON-lines bot. `keep FILE` saves what it is told; `illegal` breaks the rules."""

import json
import random
import sys
from pathlib import Path

for text in sys.stdin:
    line = json.loads(text)
    if "keep" in sys.argv:
        with Path(sys.argv[-1]).open("a") as file:
            file.write(text)
    if line["type"] == "hello":
        print("ready")
    if line["type"] == "start":
        choices = random.Random(line["bot_seed"])
    if line["type"] == "turn":
        action = line["legal"][int(choices.random() * len(line["legal"]))]
        print("thinking")
        answer = {"id": line["id"], "action": "fly" if "illegal" in sys.argv else action}
        print(json.dumps(answer), flush=True)
    elif "id" in line:
        print(json.dumps({"id": line["id"]}), flush=True)
