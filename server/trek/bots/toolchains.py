"""What a sandbox shows of the host: system programs and language toolchains, and no one's files."""

import importlib.util
import os
import shutil
import site
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

# Not /usr or /etc whole: people keep projects in /usr/src, and secrets in /etc.
_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SYSTEM = [f"{prefix}/{part}" for prefix in ("", "/usr", "/usr/local") for part in _PARTS]
_SETTINGS = """
    alternatives ld.so.cache ld.so.conf ld.so.conf.d java* maven
    localtime timezone os-release protocols services mime.types
"""
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")

# How to ask a tool where it lives, since what is on the PATH may be a version manager's shim.
_HOME_QUERIES = {
    "go": ("env", "GOROOT"),
    "rustc": ("--print", "sysroot"),
    "node": ("-p", "path.resolve(process.execPath, '../..')"),
    "java": (),
    "mvn": (),
}


class Toolchains(NamedTuple):
    # To be shown read-only, each at its own path.
    paths: list[Path]
    # For PATH and PYTHONPATH.
    programs: list[Path]
    packages: list[Path]

    @property
    def search_path(self) -> str:
        return os.pathsep.join(map(str, self.programs))


@cache
def toolchains() -> Toolchains:
    paths = [Path(name) for name in _SYSTEM]
    paths += [path for pattern in _SETTINGS.split() for path in Path("/etc").glob(pattern)]
    interpreter = Path(sys.executable)
    for prefix in {
        Path(sys.prefix),
        Path(sys.base_prefix),
        interpreter.resolve().parent.parent,
        (interpreter.parent / _link_text(interpreter)).parent.parent,
    }:
        if not _is_personal(prefix):
            paths += [prefix / part for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    # An editable install keeps these in a checkout, of which nothing else is shown.
    libraries = [_package(name) for name in ("trek", "trekbot")]
    packages = [library.parent for library in libraries]
    paths += libraries
    if site.ENABLE_USER_SITE:
        packages.append(Path(site.getusersitepackages()))
        paths.append(packages[-1])
    homes = [home for tool, query in _HOME_QUERIES.items() if (home := _home(tool, query))]
    programs = [interpreter.parent, *(home / "bin" for home in homes), *map(Path, _SYSTEM_PATH)]
    shown: list[Path] = []
    for path in sorted({Path(os.path.normpath(path)) for path in paths + homes}):
        if _is_readable(path) and not any(path.is_relative_to(outer) for outer in shown):
            shown.append(path)
    return Toolchains(shown, list(dict.fromkeys(programs)), list(dict.fromkeys(packages)))


def _is_readable(path: Path) -> bool:
    """Path.exists raises below a folder that cannot be entered, as under systemd's ProtectHome."""
    return os.access(path, os.R_OK)


def _link_text(path: Path) -> Path:
    return path.readlink() if path.is_symlink() else Path(path.name)


def _package(name: str) -> Path:
    found = importlib.util.find_spec(name)
    assert found and found.origin
    return Path(found.origin).parent


def _home(tool: str, query: tuple[str, ...]) -> Path | None:
    """The folder of a toolchain that is installed apart from the system's own programs."""
    if not (found := shutil.which(tool)):
        return None
    home = Path(found).resolve().parent.parent
    if query and not _is_system(home):
        try:
            said = subprocess.check_output(
                [found, *query],
                cwd="/",
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                text=True,
                timeout=30,
            )
        except (OSError, subprocess.SubprocessError):
            return None
        home = Path(said.strip())
    usable = home.is_absolute() and _is_readable(home / "bin" / tool)
    return home if usable and not _is_system(home) and not _is_personal(home) else None


def _is_system(prefix: Path) -> bool:
    return str(prefix) in ("/", "/usr", "/usr/local")


def _is_personal(prefix: Path) -> bool:
    """A `bin` in the home folder does not make the home folder a toolchain."""
    # Path.home raises for a user who has none.
    return Path(os.path.expanduser("~/.local")).is_relative_to(prefix)  # noqa: PTH111
