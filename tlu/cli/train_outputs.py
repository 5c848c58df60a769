"""What `tlu train` can show and write beside its report."""

import functools
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from tlu.cli.arguments import Command, output_file
from tlu.errors import InputError
from tlu.options import TrainingOptions


@dataclass(frozen=True)
class Outputs:
    trace: bool
    clocks: bool
    vcd: Path | None
    plot: Path | None
    view: tuple[str, ...]
    save: Path | None

    def check(self, options: TrainingOptions, *, port: str | None, repeats: int | None) -> None:
        if self.view and not self.plot:
            raise InputError("--view chooses the features of a --plot: give that too")
        if self.vcd and self.vcd.suffix in (".gtkw", ".sucl"):
            raise InputError(
                f"--vcd: {self.vcd} is the name of its list of signals; end it in .vcd"
            )
        if self.clocks and (port or options.simulator == "golden"):
            other = "--port" if port else "--simulator golden"
            raise InputError(f"--clocks watches simulated hardware, so it cannot go with {other}")
        of_one_run = {
            "--trace": self.trace,
            "--clocks": self.clocks,
            "--vcd": self.vcd,
            "--view": self.view,
            "--save": self.save,
            "--port": port,
        }
        if repeats and (option := next(filter(of_one_run.get, of_one_run), None)):
            raise InputError(
                f"{option} is for one run, so it cannot go with --repeats; --seed picks one split"
            )


def output_options(command: Command) -> Command:
    """Give a command these options, and pass them to it together, as `wanted`."""

    @click.option(
        "--trace", is_flag=True, help="Print each row's net, output and change of weights."
    )
    @click.option("--clocks", is_flag=True, help="Print the pipeline, a line per clock.")
    @output_file("--vcd", help="Write a waveform, and its best signals for GTKWave and Surfer.")
    @output_file("--plot", help="Draw the learning curve and the boundary; a .gif shows it move.")
    @click.option(
        "--view",
        metavar="COL,COL",
        callback=lambda context, option, names: tuple(names.split(",")) if names else (),
        help="The two features that --plot shows. Default: the most telling.",
    )
    @output_file("--save", metavar="MODEL", help="Save the model.")
    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        wanted = Outputs(**{field.name: values.pop(field.name) for field in fields(Outputs)})
        command(**values, wanted=wanted)

    return gathered
