import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def mlir_opt():
    """Checks a module with MLIR's own tool, and gives its generic form."""
    if not shutil.which("mlir-opt-22"):
        pytest.skip("there is no mlir-opt-22")

    def run(text, *flags):
        command = ["mlir-opt-22", "--allow-unregistered-dialect", "--mlir-print-op-generic", *flags]
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr[:2000]
        return done.stdout

    return run
