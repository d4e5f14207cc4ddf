"""A trivial JSON-lines bot."""

import json
import random
import sys

for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        answer = {"id": message["id"]}
        if message["type"] == "turn":
            answer["action"] = random.choice(message["legal"])
        print(json.dumps(answer), flush=True)
