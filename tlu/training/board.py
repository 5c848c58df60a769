"""A training job on a board. The board runs the epochs, and the golden model checks the result."""

from dataclasses import replace

import numpy as np

from tlu.defaults import Settled
from tlu.defaults.plan import Plan
from tlu.errors import InputError, MismatchError
from tlu.fpga.link import open_link
from tlu.fpga.remote import RemoteTrainer
from tlu.hdl.board.protocol import WORD, Order, Outcome, State
from tlu.machine import Array, Rows, in_order
from tlu.model.metrics import Evaluation
from tlu.seeds import stream
from tlu.training import loop
from tlu.training.floor import with_floor
from tlu.training.job import Job
from tlu.training.machines import open_machines
from tlu.training.session import UNWATCHED, Training, Watchers

HIGHEST_COUNT = (1 << WORD) - 1


def train(device: str, job: Job, watchers: Watchers) -> Training:
    """Train on the board at the serial port `device`, under the settings that it was built with."""
    _refuse_what_needs_a_host(job, watchers)
    with open_link(device) as link:
        board = RemoteTrainer(link)
        settings, capacity = board.description.settings, board.description.capacity
        if (count := len(job.train.x)) > capacity:
            raise InputError(
                f"the data has {count:,} training rows and the board holds {capacity:,}: "
                f"build it with --rows {count}, or set rows aside with --holdout"
            )
        settled = with_floor(job.settle(settings), job.train)
        model, plan = settled.model, settled.plan
        rows, clipped = model.rows(job.train)
        if plan.shuffle:  # once, since a board goes through its rows in one order
            order = stream(plan.seed, "board order").permutation(len(rows.x))
            rows = Rows(rows.x[order], rows.target[order])

        expected = rehearse(settled, rows, watchers)
        if expected.run.stopped == "diverged":
            return expected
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
        simulator="board",
        cycles=outcome.cycles if outcome.cycles < HIGHEST_COUNT else None,
    )


def rehearse(settled: Settled, rows: Rows, watchers: Watchers = UNWATCHED) -> Training:
    """What a board must do with these rows, by the golden model."""
    model, plan = settled.model, replace(settled.plan, shuffle=False)
    settings, count = model.settings, len(rows.x)
    record = watchers.record(model) if watchers.record else None
    with open_machines(settings, "golden", rows=count, epochs=plan.epochs) as machines:
        golden = machines.golden

        def attempt(plan: Plan) -> loop.Run:
            golden.reset()
            golden.write_weights(np.array(settings.start_weights, object))
            return loop.train(golden, rows, plan, golden=golden, record=record)

        run = attempt(plan)
        if run.stopped == "cycle":  # which a board cannot see, so it goes on to the limit
            run = replace(attempt(replace(plan, stops_early=False)), separable=run.separable)
        results = golden.run(rows, in_order(count, learn=False))
        return Training(
            settled=settled,
            model=model.with_weights(run.kept.weights),
            run=run,
            evaluation=Evaluation(settings, rows.target, results),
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
        "--balance": options.balance,
        "--noise": options.noise,
        "--simulator": options.simulator,
        "--trace": watchers.trace,
        "--vcd": watchers.vcd,
        "--epochs 0": options.epochs == 0,
        "--window": (options.window or 1) > 1,
        "--frame": options.frame,
    }
    if option := next(filter(asked.get, asked), None):
        raise InputError(f"{option} cannot go with --port: the board runs the epochs by itself")
