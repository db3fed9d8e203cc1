import io
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphometry.agreement.report.document import Plots, Text
from morphometry.agreement.report.facts import Facts, Flow, ModelFacts, RoundFacts
from morphometry.agreement.report.pictures import render
from morphometry.agreement.report.study import study_sections
from morphometry.agreement.report.study_plots import Film, veiled
from morphometry.agreement.report.workbook import workbook
from morphometry.agreement.serialise import to_json
from morphometry.agreement.study.analysis import analyse
from morphometry.agreement.study.comparisons import sources_of
from morphometry.agreement.study.sources import Side
from tests.agreement.studies import MILLIMETRE, marks, panel, reaches, read, table_of


def sections_of(table, comparisons=(), **facts):
    facts = Facts("Fiducial", "Triangle", **{"flow": Flow(len(table.cases))} | facts)
    return {
        s.title: s for s in study_sections(table, analyse(table, comparisons=comparisons), facts)
    }


def words(section, tone=None):
    texts = [b for b in section.blocks if isinstance(b, Text) and tone in (None, b.tone)]
    return " ".join(f"{text.lead} {text.text}" for text in texts)


def plots(sections):
    return [p for s in sections for b in s.blocks if isinstance(b, Plots) for p in b.plots]


def test_the_summary_grades_the_interval_and_warns_of_a_small_study():
    summary = sections_of(table_of([panel(row) for row in reaches(12)]))["Summary"]
    assert "Reach: agreement was good to excellent" in words(summary)
    assert "Width: agreement between readers is undefined" in words(summary)
    assert "fewer than 30 patients" in words(summary, "warning")


def test_the_summary_says_why_most_readings_give_no_value():
    cases = [panel(row) for row in reaches(7)]
    for observation in (o for case in cases[1:] for o in case):
        del observation.marks["side"]
    notes = words(sections_of(table_of(cases))["Summary"], "note")
    assert "Most readings give no value for Width and Opening: " in notes
    assert "side" in notes.partition("Opening: ")[2].lower()


def test_the_summary_gives_the_size_once():
    summary = words(sections_of(table_of([panel(row) for row in reaches()]))["Summary"])
    assert summary.count("3 readers and 40 cases") == 1


def test_cases_with_one_reader_do_not_make_a_study_look_large():
    cases = [panel(row if at < 6 else row[:1]) for at, row in enumerate(reaches(200, 2))]
    summary = sections_of(table_of(cases))["Summary"]
    assert "200 cases, of which 6 had two or more readers" in words(summary)
    assert "fewer than 30 patients had two or more readers" in words(summary, "warning")


def test_a_few_repeats_are_warned_of_however_many_cases_there_are():
    cases = [
        [*panel(row[:2]), *[read("a", row[2], round=2)] * (at < 5)]
        for at, row in enumerate(reaches(60))
    ]
    assert "were read again" in words(sections_of(table_of(cases))["Summary"], "warning")


def test_two_biased_readers_are_told_to_add_readers():
    sections = sections_of(table_of([panel([a, b + 1]) for a, b in reaches(60, 2)]))
    assert "more readers, not more cases" in words(sections["Summary"], "warning")


def test_the_methods_say_what_happened():
    values = reaches(10, 2)
    sections = sections_of(
        table_of([panel(row) for row in values], patients=[at // 2 for at in range(10)]),
        flow=Flow(15, {"Poor exposure": 3}, concordance=1),
        rounds=[RoundFacts(1, "blind", 10, 2, 20, imported=0)],
        days_between=[2, 28, 30],
        unblinded={"b": 4},
    )
    methods = words(sections["Methods"])
    assert "3 were excluded (Poor exposure: 3)" in methods
    assert "1 was not read, which left 10 films of 5 patients" in methods
    assert "2 readers each read 10 cases" in methods
    assert "median of 28 days" in methods
    assert "design effect" in methods
    assert "restricted maximum likelihood" not in methods
    assert "b was unblinded" in words(sections["Summary"], "warning")
    assert len(sections["GRRAS checklist"].blocks[0].rows) == 15


def test_the_methods_of_one_readers_repeats_claim_nothing_between_readers():
    sections = sections_of(
        table_of([[read("a", a), read("a", b, round=2)] for a, b, _ in reaches()])
    )
    assert "rounds took the place of readers" in words(sections["Methods"])
    assert not any(x in words(sections["Methods"]) for x in ("inter-rater", "Altman", "kappa"))
    assert sections["GRRAS checklist"].blocks[0].rows[0][1].startswith("Intra-rater reliability")


def test_the_methods_describe_one_reader_against_a_model():
    cases = [[read("a", a, seconds=a), read("m", b, "model", seconds=9)] for a, b, _ in reaches()]
    chosen = [(Side("a", "reach"), Side("m", "reach"))]
    methods = words(sections_of(table_of(cases), chosen)["Methods"])
    for said in ("intraclass", "Altman", "a against m (model)", "paired t test", "Cohen's"):
        assert said in methods
    assert not any(unused in methods for unused in ("interchangeable", "Fleiss"))


def test_the_summary_says_which_films_a_model_failed_on():
    cases = [
        [*panel(row[:2]), replace(read("m", row[2], "model"), **{"marks": {}} if at < 4 else {})]
        for at, row in enumerate(reaches())
    ]
    summary = sections_of(table_of(cases), models={"m": ModelFacts("", lacking=7)})["Summary"]
    assert "Reach in 4 cases" in words(summary, "warning")
    assert "no result for 7 cases" in words(summary, "warning")


def test_the_summary_warns_of_a_small_or_flattering_comparison():
    chosen = [(Side("a", "reach"), Side("consensus", "reach"))]
    summary = sections_of(table_of([panel(row) for row in reaches(12)]), chosen)["Summary"]
    assert "Comparison 1: One side is partly" in words(summary, "warning")
    assert "Comparison 1: With fewer than 30" in words(summary, "warning")


def test_the_workbook_has_numbers_and_no_formulas():
    table = table_of([[read("=1+1", a), read("b", b)] for a, b in reaches(readers=2)])
    book = openpyxl.load_workbook(io.BytesIO(workbook(list(sections_of(table).values()))))
    header, first = list(book["Reliability"].values)[:2]
    inter = analyse(table).measurements["reach"].inter
    assert header[3:5] == ("95% CI from", "95% CI to")
    assert first[2:5] == pytest.approx((inter.icc, *inter.ci))
    assert not [c for sheet in book for row in sheet for c in row if c.data_type == "f"]


def test_a_plots_spots_lie_on_its_points_and_names_stay_text():
    cases = [[read("$a<b>$", a), read("b", b)] for a, b in [(40, 41), (50, 49), (60, 70)]]
    picture = render(plots([sections_of(table_of(cases))["Reach"]])[0])
    root = ElementTree.fromstring(picture.svg)
    assert "$a<b>$ − b (mm)" in root.itertext()
    drawn = [(float(e.get("x")), float(e.get("y"))) for e in root.iterfind(".//{*}use")]
    assert [spot.case for spot in picture.spots][-1] == "Case 2"
    for spot in picture.spots:
        assert any(spot[:2] == pytest.approx(point, abs=0.1) for point in drawn)
    assert picture.png.startswith(b"\x89PNG")


def test_a_report_without_outlines_does_not_load_their_libraries():
    script = "import sys, morphometry.agreement.report.study; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"skimage", "scipy.signal", "scipy.stats", "pandas"} & {*loaded}


def test_lettering_on_a_film_is_hidden_and_the_anatomy_between_landmarks_is_not():
    strokes = np.tile(np.arange(400) // 4 % 2, (200, 1)).astype(float)
    shown = veiled(Film(strokes, 200, 100), np.array([[150, 10], [150, 90]]))
    assert np.ptp(shown[96:104, 296:304]) == 1
    assert np.ptp(shown[:, 20:270]) < 0.02


OBSERVATIONS = st.builds(
    read,
    st.sampled_from("abc"),
    st.sampled_from([0.0, 40.0, 50.0, 50.1, 61.0]),
    st.sampled_from(["blind", "blind", "blind", "assisted", "adjudicated"]),
    round=st.integers(1, 2),
    seconds=st.sampled_from([None, 5.0]),
    suggestion=st.sampled_from([None, marks(50)]),
    randomised=st.booleans(),
)


@given(
    st.lists(st.tuples(st.lists(OBSERVATIONS, min_size=1, max_size=6), st.booleans()), max_size=7)
)
@pytest.mark.filterwarnings("error")
def test_no_design_is_too_small_or_too_odd_to_report(design):
    cases = [[*observations, read("m", 50, "model")] for observations, _ in design]
    table = table_of(
        cases,
        spacings=[MILLIMETRE if scaled else None for _, scaled in design],
        patients=[at % 4 for at in range(len(cases))],
    )
    sides = [Side(label, "reach") for label in sources_of(table) if "model" not in label]
    stats = analyse(table, comparisons=[(sides[0], sides[-1])] if sides[1:] else [])
    sections = study_sections(table, stats, Facts("Fiducial", "Triangle", Flow(len(cases))))
    for result in stats.measurements.values():
        assert (result.inter.icc is not None and result.inter.ci) or result.inter.reason
    assert "nan" not in " ".join(map(words, sections)).split()
    assert to_json(stats)
