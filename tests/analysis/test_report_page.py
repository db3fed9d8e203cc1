import io
import json
import zipfile

import pytest
from django.core.management import call_command
from django.urls import reverse

from annotate.analysis import building
from annotate.analysis.erasure import forget_cases
from annotate.analysis.models import Report
from annotate.analysis.refresh import schedule_refresh
from annotate.analysis.reports import is_outdated, read_file, request_report
from annotate.site.storage import stored_files
from annotate.studies import audit
from annotate.studies.blinding import unblind
from tests.factories import make_case, make_member, make_study, run_jobs


def page(study):
    return reverse("analysis:report", args=[study.slug])


def file(report, name):
    return reverse("analysis:file", args=[report.study.slug, report.pk, name])


def test_a_study_without_readings_says_what_to_do(study, manager, client_of):
    assert "Nothing has been read yet" in client_of(manager).get(page(study)).text


def test_an_analyst_makes_reads_and_downloads_the_report(
    study, readers, client_of, django_assert_max_num_queries
):
    client = client_of(make_member(study, "analyst"))
    assert "<progress" in client.post(page(study), follow=True).text
    run_jobs()
    with django_assert_max_num_queries(12):
        text = client.get(page(study)).text
    assert "Reach:</strong> agreement was" in text
    assert "&lt;i&gt;reader_b" in text
    assert not any(unwanted in text for unwanted in ("<i>", "style=", "has changed"))

    report = Report.objects.get()
    bundle = zipfile.ZipFile(io.BytesIO(client.get(file(report, "report.zip")).content))
    assert {"report.html", "tables.xlsx", "figures/03-reach-bland-altman.png"} <= {
        *bundle.namelist()
    }
    assert json.loads(bundle.read("statistics.json"))["measurements"]["reach"]["cases"] == 6
    assert not any(b"Smith" in bundle.read(name) for name in bundle.namelist())
    printable = client.get(file(report, "report.html"))
    assert not any(outside in printable.text for outside in ('src="/', 'href="/', "<script"))
    assert client.get(file(report, "../page.html")).status_code == 404


def test_only_those_who_may_see_results_get_them(study, report, readers, client_of):
    make_case(study)
    still_reading = make_member(study, "manager", "reader")
    outsider = make_member(make_study(), "manager")
    for url in (page(study), file(report, "statistics.json")):
        codes = [client_of(m).get(url).status_code for m in (outsider, readers[0], still_reading)]
        assert codes == [404, 403, 403]
    assert client_of(still_reading).post(page(study)).status_code == 403
    foreign = reverse("analysis:file", args=[outsider.study.slug, report.pk, "report.html"])
    assert client_of(outsider).get(foreign).status_code == 404
    unblind(member=still_reading)
    assert "The study has changed" in client_of(still_reading).get(page(study)).text


def test_a_comparison_and_subgroups_replace_the_report(
    study, manager, report, client_of, django_capture_on_commit_callbacks
):
    client = client_of(manager)
    form = {"options": "", "x_source": "reader_a", "x_measurement": "reach", "subgroup": "site"}
    assert "two different things" in client.post(page(study), form | {"y_source": "reader_a"}).text
    client.post(page(study), form | {"y_source": "Consensus"})
    with django_capture_on_commit_callbacks(execute=True):
        run_jobs()
    [compared] = json.loads(read_file(Report.objects.get(), "statistics.json"))["comparisons"]
    assert (compared["y"], list(compared["subgroups"])) == ("Consensus", ["A", "B"])
    assert not list(stored_files(report.folder))


def test_the_command_replaces_an_earlier_reports_figures_and_no_other_file(
    study, readers, tmp_path
):
    earlier = ["statistics.json", "figures/99-gone.svg", "figures/99-gone.png"]
    own = ["figures/poster.svg", "figures/poster.png", "figures/01-retouched.svg"]
    (tmp_path / "figures").mkdir()
    for name in earlier + own:
        (tmp_path / name).touch()

    call_command("report", study.slug, "--out", tmp_path, stdout=io.StringIO())

    assert [name for name in earlier + own if (tmp_path / name).exists()] == [earlier[0], *own]
    assert len(list(tmp_path.glob("figures/01-*.png"))) == 1


def test_a_change_outdates_the_report_and_an_export_does_not(study, report):
    audit.record(study, None, "study.exported")
    assert not is_outdated(report)
    schedule_refresh(study)
    assert is_outdated(report)
    run_jobs()
    report.refresh_from_db()
    assert is_outdated(report)


def test_an_erasure_during_the_job_leaves_no_file(study, manager, readers, monkeypatch):
    build = building.build_report

    def interrupted(*arguments):
        built = build(*arguments)
        forget_cases(study, study.cases.all())
        return built

    monkeypatch.setattr(building, "build_report", interrupted)
    request_report(actor=manager, options={})
    run_jobs()
    assert not Report.objects.exists()
    assert not list(stored_files(study.folder))


@pytest.mark.browser
def test_a_click_on_a_point_opens_its_case(study, manager, report, page_of):
    browser = page_of(manager)
    browser.goto(page(study))
    outlier = json.loads(read_file(report, "statistics.json"))["measurements"]["reach"]["outliers"]
    browser.locator(".plot svg").first.locator("circle").last.click()
    pk = int(outlier["worst"][0]["case"].removeprefix("Case "))
    browser.wait_for_url(f"**{reverse('rounds:review', args=[study.slug, pk])}")
