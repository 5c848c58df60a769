# amaranth: UnusedElaboratable=no
"""The hardware of a spec's stages. Start reading at `stage`."""

from typing import assert_never

from amaranth.lib import data

from tlu.build import Build
from tlu.hdl import ports
from tlu.hdl.stages.frame import FrameStage, Gathering, Waiting
from tlu.hdl.stages.inputs import ScalingStage, WindowStage
from tlu.hdl.stages.products import ProductChunks, ProductStage
from tlu.hdl.stages.stage import FeatureChunks, Layouts, Stage
from tlu.hdl.stages.threshold_units import ComparingFirst, ComparingInTurn, SelectingFirst
from tlu.spec import Spec
from tlu.spec.formats import Format
from tlu.spec.stages import Frame, Products, RawScaling, Tables, Window


def stages_of(spec: Spec, build: Build) -> dict[str, Stage]:
    """The stages in order, by name. If the weights are in RAM, the last gives chunks."""
    controls = ports.controls_layout(spec)
    made: dict[str, Stage] = {}
    for stage, source, result in zip(spec.stages, spec.vectors, spec.vectors[1:], strict=False):
        layouts = Layouts(ports.array_of(source), ports.array_of(result), controls)
        match stage:
            case RawScaling():
                made["scaling"] = ScalingStage(layouts, stage)
            case Window():
                made["window"] = WindowStage(layouts)
            case Frame():
                made["frame"] = FrameStage(layouts, stage, build.history_copies)
                if build.weights_in_ram and spec.degree == 1:
                    return made | _counts_to_chunks(spec, build, layouts.result)
                made["row"] = Gathering(layouts._replace(source=layouts.result))
            case Products():
                assert isinstance(source.format, Format)
                terms, one = stage.terms(source.size), source.format.one
                if build.weights_in_ram:
                    return made | {"products": ProductChunks(layouts, build, terms, one)}
                made["products"] = ProductStage(layouts, terms, one)
            case Tables():
                form = ComparingFirst if build.compares_first else SelectingFirst
                return made | {"threshold_units": form(layouts, build, stage)}
            case _:
                assert_never(stage)
    if build.weights_in_ram:
        features = ports.array_of(spec.features)
        layouts = Layouts(features, features, controls)
        made["chunks"] = FeatureChunks(layouts, build, spec.feature_one)
    return made


def _counts_to_chunks(spec: Spec, build: Build, counts: data.ArrayLayout) -> dict[str, Stage]:
    """From a frame's counts to an engine's chunks, with no register for the whole row."""
    controls, tiling = ports.controls_layout(spec), build.tiling
    chunk = data.ArrayLayout(ports.shape_of(spec.features.format), tiling.width)
    if spec.tables:
        bits = data.ArrayLayout(1, len(spec.tables.wiring))
        return {
            "threshold_units": ComparingInTurn(counts, controls, spec.tables),
            "addresses": Gathering(Layouts(bits, chunk, controls), tiling.chunks),
        }
    if build.engine == "serial":
        return {"queue": Waiting(counts, controls)}
    return {"counts": Gathering(Layouts(counts, chunk, controls), tiling.chunks, spec.feature_one)}
