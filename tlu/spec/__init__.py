"""What a core computes: its stages, outputs, formats and rule. Start reading at `core`.

The hardware and the golden model share this and no arithmetic. Nothing here says how a core is
built, or what its weights are.
"""

from tlu.spec.core import Spec as Spec
from tlu.spec.formats import Code as Code
from tlu.spec.formats import Format as Format
from tlu.spec.outputs import Multiclass as Multiclass
from tlu.spec.outputs import Outputs as Outputs
from tlu.spec.rule import Rule as Rule
from tlu.spec.rule import RuleName as RuleName
from tlu.spec.shape import Shape as Shape
