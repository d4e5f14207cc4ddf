"""The fields of JSON values and of CSV sheets."""

import csv
from collections import defaultdict

_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    type(None): "null",
}


def fields(values):
    """Each path that occurs, with its types: {".steps[].seat": "integer|null"}."""
    found = defaultdict(set)

    def walk(value, path):
        found[path or "."].add(_TYPES[type(value)])
        if isinstance(value, dict):
            for key, item in value.items():
                walk(item, f"{path}.{'N' if key.isdigit() else key}")
        elif isinstance(value, list):
            for item in value:
                walk(item, f"{path}[]")

    for value in values:
        walk(value, "")
    return {path: "|".join(sorted(types)) for path, types in sorted(found.items())}


def columns(sheet):
    """A script may read a column by its place, so new ones go last."""
    header = next(csv.reader(sheet.splitlines()))
    return {name: {"column": number} for number, name in enumerate(header, 1)}
