import os
import shutil
import subprocess

import pytest


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start(regraft):
    """Starts `regraft run`, and sees to it that it does not outlive the test."""
    started = []

    def start(arguments, **options):
        options = {"stderr": subprocess.PIPE, "text": True} | options
        started.append(subprocess.Popen([regraft.path, "run", *arguments.split()], **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def strace(monkeypatch):
    if not shutil.which("strace") or subprocess.run(["strace", "true"], capture_output=True).returncode:
        pytest.skip("strace does not work here")
    monkeypatch.setenv("ASAN_OPTIONS", f"{os.environ.get('ASAN_OPTIONS', '')}:detect_leaks=0")  # it needs ptrace
    return lambda faults: ["strace", "-f", "-o", os.devnull, *(f"--inject={fault}" for fault in faults)]
