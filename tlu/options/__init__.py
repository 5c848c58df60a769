"""Every option, declared once, for the command line, the estimators and the model file."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, Self

from tlu import limits
from tlu.build.parts import DEFAULT_PART, PARTS
from tlu.options import parsing
from tlu.options.declaring import Options, choice, option, switch
from tlu.options.parsing import Noise, or_words, real, whole
from tlu.spec.formats import Code, Format
from tlu.spec.rule import RuleName

USUAL: dict[str, Any] = {"scale": True, "exact": False, "shuffle": True, "keep": "best"}
TEXTBOOK: dict[str, Any] = {
    **{"scale": False, "exact": True, "shuffle": False, "keep": "last", "patience": None},
    **{"multiclass": "ovr", "rate": Fraction(1), "margin": None, "decay": None},
}
FOR_ONE_RUN = ("init", "model", "epochs", "noise", "simulator")


@dataclass(kw_only=True, eq=False, repr=False)
class FileOptions(Options):
    header: bool | None = switch("Whether the first row names the columns.", None)
    decimal: str | None = choice(".|,", "The decimal mark, where a file leaves it in doubt.")
    missing: tuple[str, ...] = option(
        parsing.names, "WORD,...", "What means a missing value, in place of ?, NA and so on.", ()
    )


@dataclass(kw_only=True, eq=False, repr=False)
class DataOptions(FileOptions):
    target: tuple[str, ...] = option(
        parsing.names, "COL,...", "The label, by name or number. Default: the last column.", ()
    )
    features: tuple[str, ...] = option(
        parsing.names, "COL,...", "Exactly these columns are the inputs. Default: the others.", ()
    )
    ignore: tuple[str, ...] = option(parsing.names, "COL,...", "Columns to leave out.", ())
    categorical: tuple[str, ...] = option(
        parsing.names, "COL,...", "Columns to treat as text, whatever they hold.", ()
    )
    group: str | None = option(
        str, "COL", "Who or what a row came from. --holdout keeps each group whole."
    )
    regress: bool = switch("Fit a numeric target with the delta rule.")
    anomaly: bool = switch("The rows have no label, and all are normal: learn to tell others.")
    holdout: float | None = option(parsing.share, "FRACTION", "Set this share aside for testing.")
    series: bool | None = switch(
        "Whether rows follow each other in time, so that --holdout takes stretches.", None
    )
    test: str | None = option(str, "DATA", "Test on this file or folder.")


@dataclass(kw_only=True, eq=False, repr=False)
class RuleOptions(Options):
    section = "The learning rule"
    rule: RuleName | None = choice(
        "perceptron|delta|hebb", "The learning rule. hebb counts rows in tables, in any order."
    )
    rate: Fraction | None = option(parsing.positive, "C", "The learning rate.")
    decay: int | Literal["auto"] | None = option(
        or_words(whole(1, limits.EPOCHS), none=None, auto="auto"),
        "N|none",
        "Halve the rate after every N epochs.",
        "auto",
    )
    max_shift: int | None = option(
        whole(0, 31), "N", "The most halvings of the rate, by decay or at run time."
    )
    margin: Fraction | Literal["auto"] | None = option(
        or_words(real, none=None, auto="auto"),
        "M|none",
        "Also learn from rows that are right by M or less.",
        "auto",
    )
    tie: int | None = option(whole(0, 1), "0|1", "The output when the net equals the threshold.")
    threshold: Fraction | None = option(real, "T", "Output 1 when the net is above T.")
    batch: int | Literal["all"] | None = option(
        or_words(whole(1, limits.ROWS), all="all"), "N|all", "Sum N rows' updates, then apply them."
    )
    fixed_bias: bool = switch("Do not learn the bias.")
    multiclass: Literal["joint", "ovr", "ovo"] | None = choice(
        "joint|ovr|ovo", "Train the classes' units together, one-vs-rest, or one-vs-one."
    )


@dataclass(kw_only=True, eq=False, repr=False)
class StageOptions(Options):
    section = "Stages before the weights"
    window: int | None = option(
        whole(1, limits.INPUTS), "N", "Rows are successive samples, and the core keeps the last N."
    )
    frame: int | Literal["row"] | None = option(
        or_words(whole(2, limits.FRAME), row="row"),
        "N|row",
        "Rows are successive samples, and each N give a result. Or each line is a whole frame.",
    )
    kernels: int | None = option(
        whole(1, limits.INPUTS), "F", "Threshold units that look along a frame. Default: 256."
    )
    channels: int | None = option(
        whole(1, limits.INPUTS), "C", "With a frame per line: values in each sample. Default: 1."
    )
    degree: int | None = option(whole(1, limits.DEGREE), "D", "Add products of up to D inputs.")
    tables: int | None = option(
        whole(1, limits.TABLES), "T", "Learn curved boundaries, in T tables of weights. Try 128."
    )
    table_bits: int | None = option(
        whole(1, limits.TABLE_BITS), "K", "Threshold units that address each table. Default: 6."
    )
    wiring_seed: int | None = option(whole(0), "S", "Draws the kernels and tables. Default: 0.")


@dataclass(kw_only=True, eq=False, repr=False)
class FormatOptions(Options):
    section = "Number formats"
    input_format: Format | None = option(parsing.number_format, "Qm.n", "The inputs' format.")
    weight_format: Format | None = option(parsing.number_format, "Qm.n", "The weights' format.")
    target_format: Format | None = option(
        parsing.number_format, "Qm.n", "The format of the values to fit, in regression."
    )
    raw_input: Code | None = option(
        parsing.code, "u12|s16|...", "Inputs are integer codes, and the core scales them."
    )


@dataclass(kw_only=True, eq=False, repr=False)
class BuildOptions(Options):
    section = "The build, which changes no result"
    part: str | None = choice("|".join(PARTS), f"The FPGA to fit. Default: {DEFAULT_PART}.")
    optimize: Literal["area", "speed"] | None = choice(
        "area|speed", "Build the smallest core, or the fastest when many rows update."
    )
    lanes: int | None = option(
        whole(1), "N", "The most multipliers that the nets may use, or tables read per clock."
    )
    pipeline: int | None = option(whole(1), "N", "Clocks from reading the weights to writing them.")
    lookahead: bool | None = switch("Spend multipliers so that an update costs no clocks.", None)
    logic_multipliers: bool | None = switch("Multiply with adders, and spare the DSP blocks.", None)

    @classmethod
    def of_the_engine(cls) -> list[str]:
        """The names that say how a core is built, and not on which FPGA."""
        return [name for name in BuildOptions.names() if name != "part"]


@dataclass(kw_only=True, eq=False, repr=False)
class FieldOptions(Options):
    section = "Unknown rows, and classes that come later"
    reject: float | None = option(
        parsing.share, "SHARE", "Set the floor so that about this share of new rows is unknown."
    )
    floor: Fraction | None = option(real, "SCORE", "A result with a lower score is unknown.")
    spare_classes: int | None = option(
        whole(0, limits.CLASSES), "N", "Under hebb: empty units for classes to be taught later."
    )


@dataclass(kw_only=True, eq=False, repr=False)
class CoreOptions(BuildOptions, FieldOptions, FormatOptions, StageOptions, RuleOptions):
    section = "Start weights"
    init: tuple[Fraction, ...] | Literal["random"] | None = option(
        or_words(parsing.reals, random="random"), "W,...,BIAS|random", "The start weights."
    )
    seed: int | None = option(whole(0), "S", "Seeds all that is random, but the wiring.")
    model: str | None = option(str, "MODEL", "Start from a saved model.")


@dataclass(kw_only=True, eq=False, repr=False)
class SimulatorOptions(Options):
    section = "Training"
    simulator: Literal["cxxrtl", "pysim", "golden"] | None = choice(
        "cxxrtl|pysim|golden", "Default: the hardware simulator that will finish first."
    )


@dataclass(kw_only=True, eq=False, repr=False)
class TrainingOptions(SimulatorOptions, CoreOptions):
    textbook: bool = switch("As on paper: raw values, file order, the plain rule, exact decimals.")
    epochs: int | None = option(
        whole(0, limits.EPOCHS), "N", "Train for exactly N epochs. 0 scores the start weights."
    )
    patience: int | Literal["auto"] | None = option(
        or_words(whole(1, limits.EPOCHS), none=None, auto="auto"),
        "N|none",
        "Stop when N epochs bring no progress.",
        "auto",
    )
    scale: bool | None = switch("Scale each feature to mean 0 and deviation 1.", None)
    exact: bool | None = switch("Choose formats so wide that nothing is rounded.", None)
    shuffle: bool | None = switch("Present the rows in a new order each epoch.", None)
    resample: bool = switch("Draw rows at random, with replacement.")
    keep: Literal["best", "last"] | None = choice("best|last", "Which epoch's weights to keep.")
    balance: bool | tuple[float, ...] = option(
        parsing.flag_or_weights, "", "Present every class equally often.", False
    )
    noise: Noise | None = option(
        parsing.noise,
        "P|input=P,target=P,update=P",
        "The chance of a wrong input or target, or of a wrong-way update.",
    )

    def with_preset(self) -> Self:
        """The options that were left open get the textbook's values, or else the usual ones."""
        return replace(self, **(TEXTBOOK if self.textbook else USUAL) | self.given())

    def to_remember(self) -> dict[str, Any]:
        """The options that a model keeps, and passes on to later training."""
        return {name: value for name, value in self.given().items() if name not in FOR_ONE_RUN}

    def over(self, remembered: dict[str, Any]) -> Self:
        """These options, and for the rest a model's. Its core keeps the build and the floor."""
        in_the_core = *BuildOptions.names(), *FieldOptions.names()
        earlier = {name: remembered[name] for name in remembered.keys() - in_the_core}
        return replace(self, **earlier | self.given())


@dataclass(kw_only=True, eq=False, repr=False)
class EstimatorOptions(TrainingOptions):
    trace: bool = switch("Keep every step of training in `trace_`.")
    missing: tuple[str, ...] = option(parsing.names, "WORD,...", "What means a missing value.", ())
    features: tuple[str, ...] = option(parsing.names, "COL,...", "A DataFrame's columns.", ())


@dataclass(kw_only=True, eq=False, repr=False)
class ShapeOptions(Options):
    section = "Size, if there is no --model"
    inputs: int | None = option(whole(1, limits.INPUTS), "N", "Inputs per row. Default: 2.")
    classes: int | None = option(whole(2, limits.CLASSES), "K", "Classes. Default: 2.")
    nodes: int | None = option(whole(1, limits.CLASSES), "M", "Output nodes, side by side.")
    regress: bool = switch("Fit values with the delta rule, instead of classes.")
    anomaly: bool = switch("Learn what is normal, with no classes. Give a --floor too.")


@dataclass(kw_only=True, eq=False, repr=False)
class FrozenOptions(Options):
    section = "A core that only classifies"
    frozen: bool = switch("Only classify, with the weights of --model or --init built in.")
    nets: bool = switch("With --frozen, also give each unit's net on o_net.")
