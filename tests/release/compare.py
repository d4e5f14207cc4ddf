"""Says what a release had that the present product lacks. Additions are no loss."""

import json


def losses(then, now):
    """Both map a subject, such as a command, to its names, and each name to its facts."""
    for subject, names in then.items():
        if subject not in now:
            yield f"{subject}: is gone"
            continue
        for name, facts in names.items():
            if name not in now[subject]:
                yield f"{subject}: {name} is gone"
            else:
                changes = _types if isinstance(facts, str) else _facts
                for change in changes(facts, now[subject][name]):
                    yield f"{subject}: {name} {change}"
        for name, facts in now[subject].items():
            if _required(facts) and not _required(names.get(name)):
                yield f"{subject}: {name} is now required"


def _required(facts):
    return isinstance(facts, dict) and "required" in facts


def _types(then, now):
    old, new = set(then.split("|")), set(now.split("|"))
    allowed = old | {"integer"} if "number" in old else old
    # Of a field that was only ever seen as null, only the name is known.
    if old != {"null"} and (new == {"null"} or not new <= allowed):
        yield f"was {then}, and is now {now}"


def _facts(then, now):
    for key in dict.fromkeys([*then, "min", "max", "choices"]):
        old, new = then.get(key), now.get(key)
        if key in ("min", "max", "choices") and new is None:
            continue  # a limit was lifted
        if key == "required":
            continue
        if isinstance(old, list):
            if gone := [each for each in old if each not in (new or ())]:
                yield f"has lost from its {key}: {', '.join(gone)}"
        elif old != new and not _wider(key, old, new):
            yield f"had {key} {json.dumps(old)}, and now has {json.dumps(new)}"


def _wider(key, old, new):
    return old is not None and ((key == "min" and new < old) or (key == "max" and new > old))
