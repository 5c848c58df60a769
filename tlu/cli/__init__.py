"""The `tlu` command. Each subcommand's module imports its heavy libraries only when it runs."""

import atexit
import gc
import io
import sys
import warnings
from typing import Any, NoReturn

import click

from tlu import jit
from tlu.cli import experiments, export, fpga, predict, train, verify
from tlu.errors import InputError, MismatchError, spelling_flags
from tlu.report.text import note, printable


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # for labels that the locale lacks
        with warnings.catch_warnings(), spelling_flags():
            warnings.showwarning = lambda message, *_: note(str(message))
            try:
                return super().invoke(ctx)
            except MismatchError as error:
                _fail(f"Mismatch: {error}", 1)
            except InputError as error:
                _fail(f"Error: {error}", 2)
            except BrokenPipeError:
                raise
            except OSError as error:
                place = f"{error.filename}: " if error.filename else ""
                _fail(f"Error: {place}{error.strerror or error}", 2)
            except MemoryError:
                _fail("Error: this job needs more memory than there is", 2)
            except KeyboardInterrupt:
                _fail("Interrupted", 130)


def _fail(message: str, status: int) -> NoReturn:
    click.echo("\n".join(map(printable, message.split("\n"))), err=True)
    sys.exit(status)


@click.group(
    cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="amaranth-tlu")
def main() -> None:
    """A perceptron that learns on chip.

    Try `tlu train worked-example --textbook --trace`, or `tlu train iris`.
    """
    gc.set_threshold(50_000)  # Amaranth and Numba make millions of objects, and few are garbage
    atexit.register(gc.freeze)  # which spares a last search for garbage
    jit.put_off()


for command in (
    *(train.train, predict.predict, export.verilog, export.c, export.weights, verify.verify),
    *(fpga.synth, fpga.build, experiments.sweep, experiments.census),
):
    main.add_command(command)
