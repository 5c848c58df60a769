import gc
import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, Phase, settings

from tlu.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],  # shrinking a failing core takes many minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    # Compiled simulators are kept between test runs, but not among the user's own.
    os.environ.setdefault("TLU_CACHE_DIR", str(config.rootpath / "build/cache"))
    # There is already a worker for each processor core, and BLAS's idle threads would spin on them.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # as the command does


@pytest.fixture
def shared_data():
    folder = os.environ.get("TLU_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set TLU_TEST_DATA to a folder with the public data files")
    return Path(folder).absolute()


class CommandLine:
    """Runs `tlu` in an empty folder. A command is a string, split at spaces, and further words."""

    def __call__(self, command, *words, status=0):
        result = CliRunner().invoke(
            main, [*command.split(), *map(str, words)], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    def json(self, command, *words, status=0):
        return json.loads(self(command, *words, "--json", status=status).stdout)

    def error(self, command, *words):
        """The one line that bad input gets."""
        result = self(command, *words, status=2)
        assert result.stdout == ""
        (message,) = result.stderr.splitlines()
        return message

    def csv(self, rows, name="data.csv"):
        Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return name


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return CommandLine()
