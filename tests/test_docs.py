"""The manual's commands run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from tlu import limits

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_the_commands_run(page, tmp_path):
    environment = os.environ | {
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    }
    for language, code in BLOCK.findall(page.read_text()):
        command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        if missing := re.search(
            r"(iverilog|verilator)(: not found| is not installed)", result.stderr
        ):
            pytest.skip(f"{missing[1]} is not installed")
        assert result.returncode == 0, f"{code}\n{result.stdout}\n{result.stderr}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_limits_are_those_of_the_code():
    page = (ROOT / "docs/reference.md").read_text()
    for name, value in vars(limits).items():
        if name.isupper():
            assert f"| {value:,} |" in page, name


def test_a_wheel_would_hold_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = [
        folder
        for folder, _, files in os.walk(ROOT / "tlu", followlinks=True)
        if "__init__.py" in files
    ]
    assert sorted(listed) == sorted(
        ".".join(Path(folder).relative_to(ROOT).parts) for folder in folders
    )
