"""`tlu census`"""

import click

from tlu.cli.arguments import declared, json_flag
from tlu.options import SimulatorOptions
from tlu.report.printing import print_json, say
from tlu.wording import counted


@click.command("census")
@click.argument("inputs", metavar="N", type=int)
@declared("running", SimulatorOptions)
@json_flag
def command(inputs: int, running: SimulatorOptions, as_json: bool) -> None:
    """Count the separable Boolean functions of N inputs, up to 5, by training the core on them."""
    from tlu.training.census import count_separable

    separable = count_separable(inputs, running.simulator)
    functions = 2**2**inputs
    if as_json:
        print_json({"inputs": inputs, "functions": functions, "separable": separable})
    else:
        among = f"{functions:,} Boolean functions of {counted(inputs, 'input')}"
        say(f"{separable:,} of the {among} are separable.")
