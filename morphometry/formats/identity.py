"""The columns that say whose reading a row belongs to, in landmark and measurement tables."""

from typing import get_args

import numpy as np
import pandas as pd

from morphometry.formats.names import fold
from morphometry.formats.records import CONSENSUS, Mode, Source
from morphometry.formats.tables import Table

IDENTITY = ("case", "reader", "round", "mode", "source")
ALIASES = {
    **dict.fromkeys(("case_id", "case_name", "image", "file", "filename", "file_name"), "case"),
    **dict.fromkeys(("rater", "observer", "annotator", "reader_id", "reader_name"), "reader"),
}


def read_identity(table: Table) -> pd.DataFrame:
    """The `IDENTITY` columns. Readers whose names differ only in spelling are one reader."""
    readers = table.names("reader", required="reader" in table)
    sources = list(get_args(Source))
    # A user's own `source` column, with the hospital in it, says nothing about who read.
    stated = table.labels("source")
    known = [sources.index(s) if s in sources else 0 for s in map(fold, stated.cat.categories)]
    source = np.array(known)[stated.cat.codes.to_numpy()]
    agreed = readers.isin([name for name in readers.cat.categories if fold(name) == CONSENSUS])
    source[agreed.to_numpy()] = sources.index(CONSENSUS)
    return pd.DataFrame(
        {
            "case": table.labels("case", required=True),
            "reader": readers,
            "round": table.integers("round", default=1, minimum=1),
            "mode": table.choices("mode", get_args(Mode), "blind"),
            "source": pd.Categorical.from_codes(source, pd.Index(sources)),
        }
    )
