"""The rules' verdicts, with a cut wherever an engine might want one."""

import functools
import operator
from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.utils import ceil_log2

from tlu.hdl import fields, ports, rules
from tlu.hdl.arithmetic import times
from tlu.hdl.decision import argmax
from tlu.hdl.engines.sweep import Sweep
from tlu.hdl.pipeline import Carried, Cut, Pipeline
from tlu.hdl.ports import Controls
from tlu.hdl.rules import Candidate, Error, Task
from tlu.spec import Spec


def delta_errors(
    spec: Spec,
    p: Pipeline,
    excesses: list[Value],
    tasks: Carried[list[Task]],
    controls: Carried[Controls],
) -> list[Error]:
    scaled = [rules.scaled_miss(spec, excess, controls.now) for excess in excesses]
    scaled = p.register(scaled, "scaled_miss", Cut.SCALED)
    wide = [rules.wide_error(spec, miss, controls.now) for miss in scaled]
    wide = p.register(wide, "wide_error", Cut.ROUNDED)
    return [rules.error(spec, *unit) for unit in zip(tasks.now, wide, strict=True)]


def target_and_rival(
    spec: Spec, p: Pipeline, nets: list[Value], numbers: list[Value], tasks: list[Task]
) -> tuple[Value, Candidate]:
    """Among these units: the target's net, or 0 if it is not one of them, and the best other."""
    units = list(zip(nets, numbers, tasks, strict=True))
    only_the_target = [Mux(task.target, net, 0) for net, _, task in units]
    target_net = p.carry(functools.reduce(operator.or_, only_the_target), "target_net")
    rivals = [rules.as_rival(spec, net, k, task.learn & ~task.target) for net, k, task in units]
    rival = argmax(p, rivals)
    return target_net.now, rival


class Move(NamedTuple):
    """A verdict on one unit. The perceptron rule uses `up`, and the delta rule `error`."""

    moves: Value
    up: Value
    error: Value


class GroupVerdicts:
    """A folded engine's verdicts, whose nets are completed a group of units at a time.

    It keeps a `Move` for each unit, from one row's verdict until the next sweep has made it.
    """

    def __init__(self, m: Module, p: Pipeline, spec: Spec, sweep: Sweep) -> None:
        self.m, self.p, self.spec, self.sweep = m, p, spec, sweep
        error = ports.weight_shape(spec) if spec.rule.is_delta else 1
        blank = Move(Signal(), Signal(), Signal(error))
        self.moves: list[Move] = fields.registers_like([blank] * spec.units, "move")

    def judge(self, excesses: list[Value], tasks: Carried[list[Task]]) -> tuple[Value, list[Value]]:
        """Whether any unit moves, once the row is complete, and the errors that saturate."""
        if self.spec.outputs.joint:
            return self._judge_together(excesses, tasks), []
        p, sweep, nothing = self.p, self.sweep, [Const(0)] * len(excesses)
        if self.spec.rule.is_delta:
            found = delta_errors(self.spec, p, excesses, tasks, sweep.controls)
            errors, wrong, outside = map(list, zip(*found, strict=True))
        elif self.spec.rule.is_hebb:
            errors, wrong, outside = nothing, list(map(rules.is_own_class, tasks.now)), []
        else:
            errors, wrong, outside = nothing, list(map(rules.is_wrong, tasks.now, excesses)), []
        saturated = p.carry(outside, "error_saturated")
        group_moves = self._keep(wrong, tasks.now, errors)

        earlier_group_moved = Signal(reset_less=True)
        moved = Cat(move.moves for move in group_moves).any()
        moved |= earlier_group_moved & (sweep.position.now.group != 0)
        with self.m.If(p.advance & sweep.completes_group):
            self.m.d.sync += earlier_group_moved.eq(moved)
        return moved, [sweep.completes_group & flag for flag in saturated.now]

    def _judge_together(self, nets: list[Value], tasks: Carried[list[Task]]) -> Value:
        """Under the joint rule, no unit's verdict is known before the last group's nets."""
        m, p, spec, sweep = self.m, self.p, self.spec, self.sweep
        first_unit = times(sweep.position.now.group, len(nets))
        numbers = [(first_unit + k)[: ceil_log2(spec.units)] for k in range(len(nets))]
        net, candidate = target_and_rival(spec, p, nets, numbers, tasks.now)

        target_net = fields.registers_like(net, "target_net")
        rival = fields.registers_like(candidate, "rival")
        with m.If(p.advance & sweep.completes_group):
            with m.If(sweep.position.now.group == 0):
                m.d.sync += [target_net.eq(net), *fields.assign(rival, candidate)]
            with m.Else():
                m.d.sync += target_net.eq(target_net | net)
                m.d.sync += fields.assign(rival, rules.winner(rival, candidate))
        p.cut(Cut.RIVAL)

        short = p.carry(rules.lead_is_short(spec, sweep.controls.now, target_net, rival), "short")
        rival_number = p.carry(rival.number, "rival_number")
        undecided = [Const(0)] * len(nets)
        self._keep(undecided, tasks.now, undecided)
        with m.If(p.advance & sweep.completes_row):
            moves = rules.joint_moves(spec, sweep.controls.now, short.now, rival_number.now)
            m.d.sync += fields.assign([move.moves for move in self.moves], moves)
        return short.now

    def _keep(self, wrong: list[Value], tasks: list[Task], errors: list[Value]) -> list[Move]:
        ups = [rules.moves_up(task, self.sweep.controls.now) for task in tasks]
        group_moves = self.p.register(list(map(Move, wrong, ups, errors)), "verdict", Cut.VERDICT)
        self.sweep.keep(self.m, self.moves, group_moves)
        return group_moves
