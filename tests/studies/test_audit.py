import pytest
from django.db import DatabaseError, transaction
from django.urls import reverse

from annotate.rounds.planning import close_round
from annotate.studies.team import remove_member


def test_the_page_tells_who_did_what_latest_first(study, manager, reader, client_of):
    client = client_of(manager)
    close_round(round_=study.rounds.get(), actor=manager)
    remove_member(member=reader, actor=manager)
    client.post(reverse("studies:lock", args=[study.slug]))
    url = reverse("studies:audit", args=[study.slug])

    assert [line[1:] for line in client.get(url).context["lines"]] == [
        (manager.name, "Study locked", ""),
        (manager.name, "Member removed", reader.name),
        (manager.name, "Round closed", "Round 1"),
        ("Command or worker", "Study created", ""),
    ]
    assert len(client.get(url, {"action": "round.closed"}).context["lines"]) == 1


def test_a_line_cannot_be_changed_or_deleted(study):
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        study.audit_events.update(action="study.renamed")
    with pytest.raises(TypeError, match="append-only"):
        study.audit_events.all().delete()
    with pytest.raises(TypeError, match="append-only"):
        study.audit_events.get().delete()


def test_only_a_manager_reads_the_log_or_locks(study, reader, client_of):
    assert client_of(reader).get(reverse("studies:audit", args=[study.slug])).status_code == 403
    assert client_of(reader).post(reverse("studies:lock", args=[study.slug])).status_code == 403
