"""A release's surface, and the file that holds it: part -> subject -> name -> facts.

python -m tests.release.surface tests/fixtures/release-VERSION
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.release.commands import commands
from tests.release.other_sdks import other_sdks
from tests.release.outputs import outputs, submissions
from tests.release.python_sdk import library, python_sdk
from tests.release.routes import routes
from tests.release.sample import sample_in

FILE = "surface.json"
# The parts that are read from the code, and those that are found by running it on a sample.
READ = {"commands": commands, "library": library, "other SDKs": other_sdks}
RUN = {"outputs": outputs, "submissions": submissions, "routes": routes, "Python SDK": python_sdk}

_SAME = "as "


def load(folder):
    surface = json.loads((folder / FILE).read_text())
    for part in surface.values():
        for subject, names in part.items():
            if isinstance(names, str):
                part[subject] = part[names.removeprefix(_SAME)]
    return surface


def untried(surface):
    """Each --json or --csv, with or without --server, whose output the surface does not hold."""
    tried = {*surface["outputs"], *surface["submissions"]}
    for command, flags in surface["commands"].items():
        has_both = "--db" in flags and "value_optional" in flags.get("--server", ())
        places = ["", " --server"] if has_both else [""]
        for form in sorted(flags.keys() & {"--json", "--csv"}):
            wanted = (f"{command.removeprefix('trekctl ')} {form}{place}" for place in places)
            yield from (each for each in wanted if each not in tried)


def record(folder):
    if (folder / FILE).exists():
        sys.exit(f"{folder / FILE} exists, and a release is recorded only once")
    surface = {part: look() for part, look in READ.items()}
    with tempfile.TemporaryDirectory() as scratch, sample_in(Path(scratch)) as sample:
        surface |= {part: look(sample) for part, look in RUN.items()}
    if missing := list(untried(surface)):
        sys.exit(f"add these to tests/release/outputs.py first: {', '.join(missing)}")
    folder.mkdir(parents=True, exist_ok=True)
    shortened = {part: _without_repeats(subjects) for part, subjects in surface.items()}
    (folder / FILE).write_text(_text(shortened) + "\n")


def _without_repeats(subjects):
    """Most commands print the same with --server, which the file then says in a line."""
    short = {}
    for subject, names in subjects.items():
        first = next(each for each in subjects if subjects[each] == names)
        short[subject] = _SAME + first if first != subject and " --" in subject else names
    return short


def _text(value, depth=0):
    """JSON with a line for each name, so that it reads and diffs well."""
    if depth == 3 or not value or not isinstance(value, dict):
        return json.dumps(value)
    indent = "  " * depth
    lines = (
        f"{indent}  {json.dumps(key)}: {_text(item, depth + 1)}" for key, item in value.items()
    )
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    record(Path(sys.argv[1]))
