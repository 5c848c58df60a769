"""What a core computes: its stages, outputs, formats and rule. Start reading at `core`.

The hardware and the golden model share this and no arithmetic. Nothing here says how a core is
built, or what its weights are.
"""

from tlu.spec.core import Spec
from tlu.spec.outputs import Outputs
from tlu.spec.rule import Rule
from tlu.spec.shape import Shape

__all__ = ["Outputs", "Rule", "Shape", "Spec"]
