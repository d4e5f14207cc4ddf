"""Fetches requirements.txt into vendor/, built for the arena's machine rather than this one."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

# Change these if the arena's differ from yours. They matter only to compiled packages.
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
PROCESSOR = platform.machine() if platform.system() == "Linux" else "x86_64"


def main() -> int:
    shutil.rmtree("vendor", ignore_errors=True)
    lines = Path("requirements.txt").read_bytes().splitlines()
    if not any(line.partition(b"#")[0].strip() for line in lines):
        return 0
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
    command += ["--requirement", "requirements.txt", "--target", "vendor"]
    command += ["--python-version", PYTHON, "--only-binary", ":all:"]
    for glibc in range(17, 32):
        command += ["--platform", f"manylinux_2_{glibc}_{PROCESSOR}"]
    return subprocess.call([*command, "--platform", f"manylinux2014_{PROCESSOR}"])


if __name__ == "__main__":
    sys.exit(main())
