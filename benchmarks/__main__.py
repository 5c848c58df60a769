"""Runs the benchmarks, and prints their tables as Markdown."""

import sys
from importlib import import_module

import click

from benchmarks.figures import HEADER

# Loading goes first, since a child process starts with its parent's peak memory.
SECTIONS = (
    "loading",
    "core",
    "training",
    "buses",
    "simulation",
    "estimators",
    "accuracy",
    "signals",
    "field",
    "commands",
    "frozen",
    "c_code",
)


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
def main(sections: tuple[str, ...]) -> None:
    """Run SECTIONS, or all of them. The status is 1 if a floor is missed."""
    missed = False
    for name in sections or SECTIONS:
        click.echo(f"\n## {name}\n\n{HEADER}")
        for figure in import_module(f"benchmarks.{name}").measure():
            click.echo(figure)
            missed |= not figure.reaches(figure.floor)
    sys.exit(missed)


if __name__ == "__main__":
    main()
