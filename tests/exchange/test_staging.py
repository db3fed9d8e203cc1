"""An import is stored whole or not at all, however it ends."""

from datetime import timedelta

import pytest
from django.utils import timezone

from annotate.exchange import plans, staging
from annotate.exchange.chores import do_chores
from annotate.exchange.importing import import_readings
from annotate.exchange.incoming import Options
from annotate.exchange.models import Import
from annotate.reading.models import Reading
from annotate.rounds.models import Assignment
from morphometry.errors import InputError
from morphometry.formats.files import File
from tests.exchange.bringing import bring, table
from tests.factories import make_case

CASES = [f"c{number}" for number in range(6)]


@pytest.fixture(autouse=True)
def _small_batches(study, monkeypatch):
    monkeypatch.setattr(plans, "BATCH", 2)
    for name in CASES:
        make_case(study, name=name)


def bring_until(study, text, midway, **options):
    """Import, and call `midway` once some readings have been written."""
    before = Reading.objects.count()

    def progress(done, doing):
        if Reading.objects.count() >= before + 4:
            midway()

    files = [(File("t.csv", text.encode()), True)]
    import_readings(
        study=study, files=files, options=Options(**options), actor=None, progress=progress
    )


def interrupt():
    raise KeyboardInterrupt


def killed(study, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(staging, "_discard", lambda source: None)
        with pytest.raises(KeyboardInterrupt):
            bring_until(study, table(CASES), interrupt)
    Import.objects.update(active_at=timezone.now() - timedelta(minutes=1))
    assert Reading.objects.count() == 4


def test_nothing_counts_until_everything_is_written(study):
    counted = []
    bring_until(study, table(CASES), lambda: counted.append(Reading.objects.counted(study).count()))
    assert (counted, Reading.objects.counted(study).count()) == ([0], 6)


def test_an_interrupted_import_leaves_no_trace(study):
    in_round_2 = table(CASES).replace("x,y", "x,y,round").replace(".0\n", ".0,2\n") + ",2"
    with pytest.raises(KeyboardInterrupt):
        bring_until(study, in_round_2, interrupt)
    assert not any(model.objects.exists() for model in (Reading, Assignment, Import))
    assert (study.members.count(), study.rounds.count()) == (0, 1)


def test_an_interrupted_replacement_leaves_the_stored_readings(study):
    bring(study, table(CASES))
    stored = list(Reading.objects.live())
    with pytest.raises(KeyboardInterrupt):
        bring_until(study, table(CASES, shift=1), interrupt, replace=True)
    assert list(Reading.objects.all()) == list(Reading.objects.live()) == stored


def test_the_next_import_clears_away_a_killed_one(study, monkeypatch):
    killed(study, monkeypatch)
    assert bring(study, table(CASES)).readings == 6
    assert (Reading.objects.count(), Assignment.objects.count(), Import.objects.count()) == (
        6,
        6,
        1,
    )


def test_the_chores_clear_away_a_killed_import(study, monkeypatch):
    killed(study, monkeypatch)
    do_chores()
    assert not any(model.objects.exists() for model in (Reading, Assignment, Import))


def test_an_import_that_was_given_up_for_dead_stores_nothing_more(study):
    with pytest.raises(InputError, match="stalled"):
        bring_until(study, table(CASES), lambda: Import.objects.update(active_at=None))
    assert not Reading.objects.exists()


def test_the_chores_leave_an_import_that_is_running(study):
    bring_until(study, table(CASES), do_chores)
    assert Reading.objects.counted(study).count() == 6
