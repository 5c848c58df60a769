"""The rules' verdicts, with a cut wherever an engine might want one."""

import functools
import operator

from amaranth import Mux, Value

from tlu.hdl import rules
from tlu.hdl.decision import argmax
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
