"""Why something that a JSON-lines bot printed was not taken as its answer."""

import json
import re

UNFLUSHED = (
    "Its answer came only when its input closed: flush stdout after every line, and read one line "
    "at a time."
)


def near_miss(output: str, number: int) -> str | None:
    """The mend, if the output holds an attempt to answer the line whose id is `number`."""
    for line in reversed(output.splitlines()):
        if hint := _about_line(line.strip(), number):
            return hint
    return None


def _about_line(line: str, number: int) -> str | None:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        if re.match(r"""\{\s*('id'|id)\s*:""", line):
            return "Its answer is not JSON: keys and strings take double quotes."
        if re.fullmatch(rf'"id"\s*:\s*{number},?', line):
            return "Its answer is spread over several lines: print it on one."
        if re.search(rf'"id"\s*:\s*{number}\b', line) and '"type"' not in line:
            return "Its answer must be valid JSON, alone on its line."
        return None
    # A line with these is one of the host's, printed for debugging.
    if not isinstance(message, dict) or "legal" in message or "protocol" in message:
        return None
    if "id" not in message:
        return 'Its answer has no "id": copy it from the turn.' if "action" in message else None
    if "type" in message:
        return 'Its answer has a "type", which makes it debug output: leave that out.'
    if message["id"] == str(number):
        return 'Its answer\'s "id" is a string: give it back as the number that it was.'
    if message["id"] != number:
        return 'Its answer has the wrong "id": copy it from the line that it answers.'
    if number and "action" not in message:
        return 'Its answer has no "action": add one of the turn\'s "legal".'
    return "Its answer went to stderr, or had no newline after it: print a whole line on stdout."
