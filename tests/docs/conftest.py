import os
import subprocess
import sys
from pathlib import Path

import pytest

from live_service import environment


@pytest.fixture
def execute(tmp_path):
    """Runs a `sh` or `python` block in `tmp_path`, as a reader whose environment is active would."""

    def run(language, text, status=0, **variables):
        settings = environment(tmp_path, target="cpu") | variables
        settings["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), settings["PATH"]])
        # Kernels compile from source, so Python must be in a file.
        (script := tmp_path / "example").write_text(text)
        program = {"sh": ["bash", "-e", "-o", "pipefail"], "python": [sys.executable]}[language]
        done = subprocess.run(
            [*program, script], cwd=tmp_path, env=settings, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run
