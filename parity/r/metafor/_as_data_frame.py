"""`as.data.frame`."""

from __future__ import annotations

import pandas as pd

from parity.r._objects.generics import generic
from parity.r.metafor._confint import ConfintList, ConfintRma
from parity.r.metafor._list_rma import ListRma
from parity.r.metafor._vif import VifRma


@generic(ListRma, ConfintRma, ConfintList, VifRma)
def as_data_frame(x: ListRma | ConfintRma | ConfintList | VifRma) -> pd.DataFrame:
    """`base::as.data.frame`: the table that a result prints, at full precision."""
    return x.to_frame()
