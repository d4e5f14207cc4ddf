"""What the TypeScript and Go SDKs export.

It is read from their source, as prettier and gofmt lay it out, so that no toolchain is needed.
The fields of generated messages are left to `buf breaking`.
"""

import re
from pathlib import Path

import trekbot

# Beside the Python SDK that is installed, so that all three come from one checkout.
CLIENTS = Path(trekbot.__file__).parents[2]


def other_sdks():
    go = CLIENTS / "go"
    module = re.search(r"^module (\S+)", (go / "go.mod").read_text(), re.M)[1]
    generated = {name: {} for name in _go(go / "trekv1") if "." not in name}
    return {
        "TypeScript trekbot": _typescript(CLIENTS / "typescript" / "src" / "index.ts"),
        f"Go {module}": _go(go),
        f"Go {module}/trekv1": generated,
    }


def _code(path):
    return re.sub(r"/\*.*?\*/|(?<!\S)//[^\n]*", "", path.read_text(), flags=re.S)


def _typescript(index):
    found = {}
    exports = re.findall(r'export (type )?(\*|\{[^}]*\}) from "([^"]*)\.js"', _code(index))
    for only_types, names, module in exports:
        code = _code(index.parent / f"{module}.ts")
        pattern = r"^(export )?(?:async )?(interface|type|class|enum|function|const) (\w+)(.*?)"
        matches = re.findall(pattern + r"(?=^[a-z]|\Z)", code, re.M | re.S)
        bodies = {name: body for _, _, name, body in matches}
        for exported, kind, name, body in matches:
            if not exported or (names != "*" and name not in re.findall(r"\w+", names)):
                continue
            if only_types and kind == "const":
                continue
            facts = found[name] = {}
            if not only_types and kind not in ("interface", "type"):
                facts["at_run_time"] = True
            if kind == "enum":
                facts["members"] = re.findall(r"^  (\w+) =", body, re.M)
            elif kind in ("interface", "type") and "/gen/" not in module:
                facts["members"] = sorted(_members(name, bodies))
    return dict(sorted(found.items()))


def _members(name, bodies):
    """Its own, and those of the file's other types that it is made of."""
    head = bodies[name].partition("{")[0]
    parts = {word for word in re.findall(r"\w+", head) if word in bodies and word != name}
    own = re.findall(r"^  (?:readonly )?(\w+)\??[:(]", bodies[name], re.M)
    return set(own).union(*(_members(part, bodies) for part in parts))


def _go(folder):
    paths = [path for path in folder.glob("*.go") if not path.name.endswith("_test.go")]
    code = "\n".join(map(_code, paths))
    found = {name: {} for name in re.findall(r"^(?:func|type|const|var) ([A-Z]\w*)", code, re.M)}
    for block in re.findall(r"^(?:const|var) \((.*?)^\)", code, re.M | re.S):
        found |= {name: {} for name in re.findall(r"^\t([A-Z]\w*)", block, re.M)}
    for owner, name in re.findall(r"^func \(\w* ?\*?([A-Z]\w*)\S*\) ([A-Z]\w*)", code, re.M):
        found[f"{owner}.{name}"] = {}
    for owner, body in re.findall(r"^type ([A-Z]\w*)[^\n]* struct \{\n(.*?)^\}", code, re.M | re.S):
        for name, kind in re.findall(r"^\t\*?([A-Z]\w*)\S* *(.*)", body, re.M):
            # A function's parameter names are not part of its type.
            kind = re.sub(r"(?<=\()\w+ |(?<=, )\w+ ", "", kind.strip())
            found[f"{owner}.{name}"] = {"type": kind or "embedded"}
    return dict(sorted(found.items()))
