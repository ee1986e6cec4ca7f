"""Assignment to the components of a result, as in R's `fit$slab <- labels`."""

from collections.abc import Mapping
from typing import Any

from parity._core.messages import Argument
from parity.errors import InputError
from parity.r._objects.twin import RList, twin


@twin
def modifyList(x: RList, val: Mapping[str, Any]) -> RList:
    """`utils::modifyList`: a copy of a result of metafor or meta, with these components in place of its own.

    Labels and new components are followed everywhere. An analysis of meta whose numbers were changed can
    only be printed and drawn, and a model of metafor refuses such a change.

    >>> from parity.r import metafor
    >>> fit = modifyList(metafor.rma([0.1, 0.5, 0.9], [0.02, 0.03, 0.04]), {"slab": ["A", "B", "C"]})
    >>> list(metafor.leave1out(fit).slab)
    ['-A', '-B', '-C']
    """
    if not isinstance(x, RList) or not isinstance(val, Mapping):
        raise InputError(Argument("x"), " must be the result of a twin, and `val` a mapping of components.")
    return x._edited(dict(val))
