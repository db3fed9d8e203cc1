"""Real readings, through the commands, against an established package."""

import json

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError, call_command

from tests.factories import make_case, make_study
from tests.public_data import public

TWO_READERS = public("data/cephalograms/two_readers.csv")


def angles():
    """SNA, SNB and ANB, worked out here from the file."""
    table = pd.read_csv(TWO_READERS, dtype={"case": str})
    at = table.assign(z=table.x + 1j * table.y).pivot(
        index=["case", "reader"], columns="landmark", values="z"
    )
    sna, snb = (
        np.abs(np.angle((at[point] - at.nasion) / (at.sella - at.nasion), deg=True))
        for point in ("subspinale", "supramentale")
    )
    return pd.DataFrame({"sna": sna, "snb": snb, "anb": sna - snb}, at.index).reset_index()


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_the_reports_icc_is_pingouins(tmp_path):
    import pingouin

    study, expected = make_study("cephalometric"), angles()
    for name in expected["case"].unique():
        make_case(study, name=name, width=1935, height=2400)
    call_command("import_readings", study.slug, str(TWO_READERS))
    call_command("report", study.slug, "--out", tmp_path, "--compare", "junior:sna", "senior:snb")

    statistics = json.loads((tmp_path / "statistics.json").read_text())
    for key in ("sna", "snb", "anb"):
        theirs = pingouin.intraclass_corr(expected, "case", "reader", key).iloc[1]
        ours = statistics["measurements"][key]
        assert (ours["cases"], ours["inter"]["icc"]) == (
            274,
            pytest.approx(theirs["ICC"], abs=1e-8),
        )
        assert ours["inter"]["ci"] == pytest.approx(theirs["CI95"], abs=0.005)
    assert statistics["measurements"]["snb"]["inter"]["ci_general"] == pytest.approx(
        [0.07, 0.89], abs=0.01
    )
    assert statistics["comparisons"][0]["x"] == "junior (SNA)"
    assert (tmp_path / "figures" / "01-summary-forest.svg").exists()

    with pytest.raises(CommandError, match="no variable"):
        call_command("report", study.slug, "--out", tmp_path / "none", "--subgroup", "breed")
    assert not (tmp_path / "none").exists()
