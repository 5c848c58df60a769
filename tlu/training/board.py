"""A training job on a board. The board runs the epochs, and the golden model checks the result."""

from dataclasses import replace

import numpy as np

from tlu.defaults.on_board import adopt
from tlu.defaults.plan import Plan
from tlu.errors import InputError, MismatchError
from tlu.fpga.link import open_link
from tlu.fpga.remote import RemoteTrainer
from tlu.hdl.board.protocol import WORD, Order, Outcome, State
from tlu.machine import Array, Rows, in_order
from tlu.model import Model
from tlu.model.metrics import Evaluation
from tlu.seeds import stream
from tlu.training import loop
from tlu.training.job import Job
from tlu.training.machines import open_machines
from tlu.training.session import Training, Watchers

HIGHEST_COUNT = (1 << WORD) - 1


def train(device: str, job: Job, watchers: Watchers) -> Training:
    """Train on the board at the serial port `device`, under the settings that it was built with."""
    _refuse_what_needs_a_host(job, watchers)
    with open_link(device) as link:
        board = RemoteTrainer(link)
        choice = adopt(board.description, job.options, job.schema, job.train, job.previous)
        model, plan = choice.model, choice.plan
        rows, clipped = model.rows(job.train)
        if plan.shuffle:
            order = stream(plan.seed, "board order").permutation(len(rows.x))
            rows = Rows(rows.x[order], rows.target[order])
        plan = replace(plan, shuffle=False)

        expected = rehearse(
            model, rows, plan, may_diverge=choice.may_diverge, history=watchers.history
        )
        if expected.run.stopped == "diverged":
            return replace(expected, stable_rate=choice.stable_rate)
        on_rows = watchers.on_rows or (lambda count: None)
        outcome, weights = board.train(
            rows,
            np.array(model.settings.start_weights, object),
            Order(len(rows.x), plan.epochs, plan.stops_early, plan.keep_best),
            on_epochs=lambda epochs: on_rows(epochs * len(rows.x)),
        )
    compare(outcome, weights, expected)
    return replace(
        expected,
        clipped=expected.clipped + clipped,
        inputs=choice.inputs,
        simulator="board",
        cycles=outcome.cycles if outcome.cycles < HIGHEST_COUNT else None,
    )


def rehearse(
    model: Model, rows: Rows, plan: Plan, *, may_diverge: bool = False, history: bool = False
) -> Training:
    """What a board must do with these rows, by the golden model."""
    settings, count = model.settings, len(rows.x)
    with open_machines(settings, "golden", rows=count, epochs=plan.epochs) as machines:
        golden = machines.golden

        def attempt(plan: Plan) -> loop.Run:
            golden.reset()
            golden.write_weights(np.array(settings.start_weights, object))
            return loop.train(
                golden, rows, plan, golden=golden, may_diverge=may_diverge, history=history
            )

        run = attempt(plan)
        if run.stopped == "cycle":  # which a board cannot see, so it goes on to the limit
            run = replace(attempt(replace(plan, stops_early=False)), separable=run.separable)
        results = golden.run(rows, in_order(count, learn=False))
        return Training(
            model=model.with_weights(run.kept.weights),
            run=run,
            evaluation=Evaluation.of(settings, rows, results),
            clipped=golden.take_counters().clipped,
            simulator="golden",
        )


def compare(outcome: Outcome, weights: Array, expected: Training) -> None:
    run, evaluation, settings = expected.run, expected.evaluation, expected.model.settings
    assert evaluation
    wrong = 0 if settings.spec.regression else evaluation.mistakes
    figures = {
        "epochs": len(run.mistakes),
        "state": State.CONVERGED if run.stopped == "converged" else State.AT_LIMIT,
        "mistakes": sum(filter(None, run.mistakes)),
        "updates": run.counters.updates,
        "saturations": run.counters.saturations,
        "kept_epoch": run.kept.number,
        "kept_wrong": wrong,
    }
    for name, figure in figures.items():
        if (got := getattr(outcome, name)) != min(figure, HIGHEST_COUNT):
            raise MismatchError(f"{name} is {got} on the board and {figure} in the golden model")
    if (differs := weights != run.kept.weights).any():
        unit, index = np.argwhere(differs)[0]
        one = settings.weight_format.one
        raise MismatchError(
            f"weight {index} of unit {unit} is {weights[unit, index] / one} on the board "
            f"and {int(run.kept.weights[unit, index]) / one} in the golden model"
        )


def _refuse_what_needs_a_host(job: Job, watchers: Watchers) -> None:
    options = job.options
    asked = {
        "--resample": options.resample,
        "--noise": options.noise,
        "--simulator": options.simulator,
        "--trace": watchers.trace,
        "--vcd": watchers.vcd,
        "--epochs 0": options.epochs == 0,
        "--window": (options.window or 1) > 1,
    }
    if option := next(filter(asked.get, asked), None):
        raise InputError(f"{option} cannot go with --port: the board runs the epochs by itself")
