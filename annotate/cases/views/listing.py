"""The cases page, and what it does to many cases at once."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from annotate.cases import search
from annotate.cases.calibration import calibrate
from annotate.cases.forms import BulkCalibrationForm, TickedForm, UploadForm
from annotate.cases.importing import read_upload
from annotate.cases.models import Case
from annotate.cases.redaction import clear_burned_in_flags
from annotate.cases.sealing import seal, unseal
from annotate.studies.access import study_view
from annotate.studies.models import Member, Role
from annotate.studies.outcomes import announced
from morphometry.errors import InputError
from morphometry.formats.files import File

PAGE_SIZE = 48
FEW = 5000


@study_view(Role.MANAGER)
@require_GET
def case_list(request: HttpRequest, member: Member) -> HttpResponse:
    counts = member.study.cases.aggregate(
        total=Count("pk"),
        unscaled=Count("pk", filter=search.SHOW["no_scale"][1]),
        flagged=Count("pk", filter=search.SHOW["burned_in"][1]),
    )
    # Counting off ids touches only the index of names, however far in the page is.
    ids = _matching(request, member).order_by("name").values_list("pk", flat=True)
    # A search that finds few reads every row, so it is not run to count and again for the page.
    is_few = "search" in request.GET and len(found := list(ids[:FEW])) < FEW
    page = Paginator(found if is_few else ids, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        **counts,
        "page": page,
        "cases": Case.objects.filter(pk__in=list(page)).order_by("name"),
        "text": unseal("search", request.GET.get("search", "")),
        "filters": {key: label for key, (label, _) in search.SHOW.items()},
        "upload_form": UploadForm(),
    }
    return TemplateResponse(request, "cases/list.html", context)


@study_view(Role.MANAGER)
@require_POST
def find(request: HttpRequest, member: Member) -> HttpResponse:
    """What a manager types may be a patient's name or id, so the URL carries it sealed."""
    text = request.POST.get("text", "").replace("\0", "").strip()[:255]
    query = {"search": text and seal("search", text), "show": request.POST.get("show")}
    return _to_list(member, {key: value for key, value in query.items() if value})


@study_view(Role.MANAGER)
@require_POST
def calibrate_many(request: HttpRequest, member: Member) -> HttpResponse:
    form = BulkCalibrationForm(request.POST)
    with announced(request):
        cases = _chosen(request, member, form)
        spacing = form.cleaned_data["spacing"]
        count = calibrate(study=member.study, cases=cases, spacing=spacing, actor=member)
        messages.success(request, f"Cases calibrated: {count:,}.")
    return _to_list(member, request.GET.dict())


@study_view(Role.MANAGER)
@require_POST
def clear_flags(request: HttpRequest, member: Member) -> HttpResponse:
    with announced(request):
        cases = _chosen(request, member, TickedForm(request.POST))
        count = clear_burned_in_flags(study=member.study, cases=cases, actor=member)
        messages.success(request, f"Films released to readers: {count:,}.")
    still_flagged = member.study.cases.filter(burned_in=True).exists()
    return _to_list(member, request.GET.dict() if still_flagged else {})


@study_view(Role.MANAGER)
@require_POST
def add_table(request: HttpRequest, member: Member) -> HttpResponse:
    # Not a job: the table may hold patient ids, which would have to be stored to reach a worker.
    from annotate.cases.table import apply_case_table, read_case_table

    with announced(request):
        if not (upload := request.FILES.get("table")):
            raise InputError("Choose a CSV or XLSX file first.")
        table = read_case_table(File(str(upload.name), read_upload(upload)))
        applied = apply_case_table(study=member.study, table=table, actor=member)
        messages.success(request, f"Cases described by the table: {applied.cases:,}.")
        for warning in applied.warnings:
            messages.warning(request, warning)
    return _to_list(member, {})


def _chosen(request: HttpRequest, member: Member, form: TickedForm) -> QuerySet[Case]:
    """The ticked cases, or all that the page's search finds."""
    if not form.is_valid():
        raise InputError(str(next(iter(form.errors.values()))[0]))
    cases = _matching(request, member) if "all" in request.POST else form.cleaned_data["cases"]
    if not cases.exists():
        raise InputError("Tick some cases first.")
    return cases


def _matching(request: HttpRequest, member: Member) -> QuerySet[Case]:
    text = unseal("search", request.GET.get("search", ""))
    return search.find_cases(member.study, text=text, show=request.GET.get("show", ""))


def _to_list(member: Member, query: dict[str, str]) -> HttpResponse:
    return redirect(reverse("cases:list", args=[member.study.slug], query=query))
