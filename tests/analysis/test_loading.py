import json
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from annotate.analysis.facts import facts_of
from annotate.analysis.loading import Loader, release_statistics
from annotate.learning.models import Suggestion
from annotate.learning.versions import add_version, make_current
from annotate.reading.models import Reading
from annotate.studies.blinding import unblind
from morphometry.agreement.report.methods import lapses_in_blinding
from morphometry.agreement.study.analysis import analyse
from tests.agreement.studies import marks
from tests.factories import make_case, make_reading


def statistics(study):
    loader = Loader(study)
    return analyse(loader.table()), facts_of(loader)


def current_model(study, **fields):
    version = add_version(study, "quick", **fields)
    make_current(version=version, actor=None)
    return version


def test_only_live_readings_of_included_cases_count(study, readers):
    before = statistics(study)[0].measurements["reach"].inter
    case = study.cases.first()
    for odd in ({"exclusion_reason": "Rotated"}, {"for_concordance": True}):
        left_out = make_case(study, spacing=1, **odd)
        make_reading(readers[0], left_out, marks(10))
        make_reading(readers[1], left_out, marks(500))
    for purpose in ("concordance", "adjudication"):
        make_reading(readers[0], case, marks(300), purpose=purpose)
    replaced = make_reading(readers[0], case, marks(300), round=2)
    Reading.objects.filter(pk=replaced.pk).update(superseded=True)
    make_case(study)

    after, facts = statistics(study)
    assert after.measurements["reach"].inter == before
    assert (facts.flow.screened, facts.flow.excluded, facts.flow.included) == (9, {"Rotated": 1}, 7)
    assert (facts.adjudicated, facts.concordance_readers, after.cohort.films) == (1, 1, 6)


def test_a_model_is_not_scored_on_patients_that_it_learned_from(study, readers):
    trained, same_patient, promoted_on, tested, *unseen = study.cases.order_by("pk")
    study.cases.filter(pk=same_patient.pk).update(patient_key=trained.patient_key)
    version = current_model(study, trained_on=[trained])
    for case in (trained, same_patient, promoted_on, *unseen):
        Suggestion.objects.create(model_version=version, case=case, marks=marks(50), flags=["!"])
    for case, role in ((promoted_on, "validation"), (tested, "test")):
        version.trials.create(case=case, role=role, marks=marks(50), reference={}, error=0)

    result, facts = statistics(study)
    scored = result.models[version.name].measurements["reach"].consensus.ratings.cases
    assert scored == [str(case) for case in (tested, *unseen)]
    assert facts.models[version.name].unscored == 3
    assert np.nansum(Loader(study).table().flagged) == len(unseen)

    version.suggestions.filter(case=unseen[0]).delete()
    assert statistics(study)[1].models[version.name].lacking == 1


def test_a_blind_arm_is_measured_from_the_suggestion_that_was_withheld(study, reader):
    version, later = current_model(study), add_version(study, "quick")
    helped, blind = make_case(study, spacing=1), make_case(study, spacing=1)
    shown, _ = (version.suggestions.create(case=c, marks=marks(50)) for c in (helped, blind))
    make_reading(reader, helped, marks(53), mode="assisted", suggestion=shown, randomised=True)
    make_reading(reader, blind, marks(59), randomised=True)
    later.suggestions.create(case=blind, marks=marks(59))
    anchoring = statistics(study)[0].assistance.anchoring
    assert (anchoring.assisted, anchoring.blind) == (1, 3)


def test_wash_out_and_unblinding_are_taken_from_the_records(study, readers):
    Reading.objects.update(created_at=timezone.now() - timedelta(days=28))
    unblind(member=readers[0])
    make_reading(readers[0], study.cases.first(), marks(50), round=2)
    facts = statistics(study)[1]
    assert facts.days_between == pytest.approx([28], abs=0.01)
    assert facts.unblinded == {"reader_a": 1}


def test_a_blind_reading_after_an_assisted_one_is_noted(study, reader):
    before, after = make_case(study, spacing=1), make_case(study, spacing=1)
    for case, modes in ((before, ("blind", "assisted")), (after, ("assisted", "blind"))):
        for number, mode in enumerate(modes, start=1):
            make_reading(reader, case, marks(50), mode=mode, round=number)
    assert list(lapses_in_blinding(statistics(study)[1])) == [
        "In 1 blind reading the reader had seen a model's suggestion for that case in an earlier "
        "round, and may have remembered it."
    ]


def test_a_releases_statistics_hold_only_the_given_names(study, readers):
    names = {
        "reader_names": {reader.pk: f"R{at}" for at, reader in enumerate(readers)},
        "case_names": {case.pk: f"film {at}" for at, case in enumerate(study.cases.all())},
    }
    content = release_statistics(study, **names)
    assert content == release_statistics(study, **names)
    assert json.loads(content)["measurements"]["reach"]["pairs"][0]["x"] == "R0"
    assert not any(word in content for word in (b"reader_a", b"Smith", b"Case "))


def test_queries_do_not_grow_with_the_cases(study, readers, django_assert_max_num_queries):
    with django_assert_max_num_queries(5):
        Loader(study).table()
