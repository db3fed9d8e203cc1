from dataclasses import replace

import numpy as np
import pytest
from django.urls import reverse

from annotate.analysis.models import Measurements
from annotate.demo import studies
from annotate.demo.phantoms import draw_phantom
from annotate.jobs.models import Job
from annotate.reading.models import Reading
from annotate.rounds.queue import next_assignment
from annotate.studies.blinding import is_blinded
from annotate.studies.models import Study
from morphometry.protocols import evaluate, require_complete, validate_marks
from tests.factories import run_jobs
from tests.protocols.bench import post
from tests.protocols.readings import builtin

SMALL = [replace(design, anatomy=replace(design.anatomy, rows=400)) for design in studies.DESIGNS]


@pytest.mark.parametrize("design", SMALL, ids=lambda design: design.protocol)
def test_a_phantoms_true_marks_are_a_complete_plausible_reading_on_its_bones(design):
    protocol = builtin(design.protocol)
    for seed in range(6):
        phantom = draw_phantom(protocol, design.anatomy, np.random.default_rng(seed))
        film = phantom.radiograph
        marks = validate_marks(protocol, phantom.truth, width=film.width, height=film.height)
        require_complete(protocol, marks, {})
        result = evaluate(protocol, marks, film.spacing)
        assert result["warnings"] == []
        assert all(value["text"] for value in result["values"])
        for mark in marks.values():
            x, y = map(int, mark["points"][0])
            assert film.pixels[y - 2 : y + 3, x - 2 : x + 3].max() > np.median(film.pixels)


def test_the_button_makes_simulated_studies_once_with_results_to_see_and_cases_to_read(
    client_of, manager, monkeypatch
):
    monkeypatch.setattr(studies, "FILMS", 3)
    monkeypatch.setattr(studies, "DESIGNS", SMALL)
    client, url = client_of(manager), reverse("demo:create")
    for _ in range(2):
        assert "Making the demo" in client.post(url, follow=True).text
        run_jobs()
        assert client.get(url).url == "/"
    made = Study.objects.filter(simulated=True)
    assert made.count() == 3
    assert not Job.objects.exclude(queue="general").exists(), "no training, so no download"
    for study in made:
        owner, blind = (
            study.members.get(user=manager.user),
            Reading.objects.counted(study).filter(assignment__mode="blind"),
        )
        assert Measurements.objects.filter(reading__in=blind).count() == 2 * 3 * 2
        assert all("Simulated" in member.name for member in study.members.exclude(pk=owner.pk))
        assert not is_blinded(owner)
        assert next_assignment(reader=owner).suggestion.marks


def test_a_protocol_that_the_demo_cannot_draw_is_told_which_ones_it_can(client_of, manager):
    reply = post(client_of(manager), reverse("protocols:sample"), protocol="cephalometric")
    assert reply.status_code == 400
    assert "Canine TPLO planning" in reply.json()["message"]
