import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("target", ["serve", "two-workers"])
def test_the_soak_kills_and_resumes(target):
    flags = "--games", "0", "--kills", "1", "--target", target, "--jobs", "1"
    done = subprocess.run(
        [sys.executable, "-m", "tests.simulation.soak", *flags],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "ok: 0 simulated games from 0 seeds and 1 kills" in done.stdout
