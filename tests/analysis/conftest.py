import pytest

from annotate.analysis.models import Report
from annotate.analysis.reports import request_report
from tests.agreement.studies import marks, reaches
from tests.factories import make_case, make_member, make_reading, make_study, run_jobs

# One measurement keeps the figures, which take most of a report's time, few.
REACH = """
name: Reach
landmarks: [{key: base}, {key: tip}, {key: side}]
measurements: [{key: reach, value: "distance(base, tip)"}]
"""


@pytest.fixture
def study(db):
    return make_study(REACH)


@pytest.fixture
def readers(study):
    """Two readers, who have read six cases."""
    panel = [make_member(study, name=name) for name in ("reader_a", "<i>reader_b</i>")]
    for at, row in enumerate(reaches(6, 2)):
        case = make_case(study, spacing=1, name=f"Smith {at}", metadata={"site": "AB"[at % 2]})
        for reader, reach in zip(panel, row, strict=True):
            make_reading(reader, case, marks(reach))
    return panel


@pytest.fixture
def report(manager, readers):
    request_report(actor=manager, options={})
    run_jobs()
    return Report.objects.get()
