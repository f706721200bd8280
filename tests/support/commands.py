"""Running the command line, in this process or as users do."""

import signal
import subprocess
import sys
from dataclasses import dataclass

import pytest

from worldgauge.cli import run


@dataclass
class Ended:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Ended(status, *capsys.readouterr())

    return call


def hear_ctrl_c():
    """A shell starts background jobs with SIGINT ignored, and children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start(*arguments, preexec_fn=hear_ctrl_c, **options):
    command = [sys.executable, "-m", "worldgauge", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, preexec_fn=preexec_fn, **pipes, **options)


def finish(process):
    out, err = process.communicate(timeout=600)
    return Ended(process.returncode, out, err)
