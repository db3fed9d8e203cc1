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
    readers = table.labels("reader", required="reader" in table)
    commonest = {fold(name) or name: name for name in readers.value_counts().index[::-1]}
    merged = [commonest[fold(name) or name] for name in readers.cat.categories]
    codes = readers.cat.codes.to_numpy()
    numbers, names = pd.factorize(np.array(merged, dtype=object))
    sources = list(get_args(Source))
    # A user's own `source` column, with the hospital in it, says nothing about who read.
    stated = table.labels("source")
    known = [sources.index(s) if s in sources else 0 for s in map(fold, stated.cat.categories)]
    source = np.array(known)[stated.cat.codes.to_numpy()]
    source[np.array([fold(name) == CONSENSUS for name in merged])[codes]] = sources.index(CONSENSUS)
    return pd.DataFrame(
        {
            "case": table.labels("case", required=True),
            "reader": pd.Categorical.from_codes(numbers[codes], pd.Index(names)),
            "round": table.integers("round", default=1, minimum=1),
            "mode": table.choices("mode", get_args(Mode), "blind"),
            "source": pd.Categorical.from_codes(source, pd.Index(sources)),
        }
    )
