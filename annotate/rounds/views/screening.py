"""Going through the films to include or exclude each."""

from itertools import zip_longest

from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotate.cases.models import Case
from annotate.rounds import proposals, screening
from annotate.rounds.views.films import film_json
from annotate.studies.access import study_view
from annotate.studies.models import Member, Role, Study
from annotate.studies.outcomes import announced

MOST_REASONS = 30
# Keys that the viewer leaves free.
REASON_KEYS = "ASDGJKL"


@study_view(Role.MANAGER)
@require_safe
def summary(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    job = proposals.latest_search(study)
    computed = [entry for entry in study.protocol.exclusions if entry.when]
    excluded = study.cases.exclude(exclusion_reason="").values_list("exclusion_reason")
    context = {
        "total": study.cases.count(),
        "included": study.cases.included().count(),
        "set_aside": study.cases.filter(for_concordance=True, exclusion_reason="").count(),
        "reasons": excluded.annotate(count=Count("*")).order_by("-count")[:MOST_REASONS],
        "unscreened": _unscreened(study).count(),
        "first": _unscreened(study).first() or study.cases.readable().order_by("pk").first(),
        "computed": [(entry, proposals.proposed(member, job, entry.key)) for entry in computed],
        "job": job,
    }
    return TemplateResponse(request, "rounds/screening.html", context)


@study_view(Role.MANAGER)
@require_http_methods(["GET", "POST"])
def screen(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    study = member.study
    case = get_object_or_404(study.cases, pk=pk)
    if request.method == "POST":
        with announced(request):
            _decide(case, request, member)
            if following := _unscreened(study).filter(pk__gt=pk).first():
                return redirect("rounds:screen", study.slug, following.pk)
            return redirect("rounds:screening", study.slug)
        case.refresh_from_db()
    films = study.cases.readable().order_by("pk").values_list("pk", flat=True)
    used = study.cases.exclude(exclusion_reason="").values_list("exclusion_reason", flat=True)
    listed = [entry.label for entry in study.protocol.exclusions]
    others = used.exclude(exclusion_reason__in=listed).distinct().order_by("exclusion_reason")
    reasons = [*listed, *others[:MOST_REASONS]]
    context = {
        "case": case,
        "film": film_json(member, case),
        "reasons": zip_longest(reasons, REASON_KEYS[: len(reasons)]),
        "reason_length": screening.MAX_REASON_LENGTH,
        "is_screened": hasattr(case, "screening"),
        "unscreened": _unscreened(study).count(),
        "previous": films.filter(pk__lt=pk).last(),
        "next": films.filter(pk__gt=pk).first(),
    }
    return TemplateResponse(request, "rounds/screen.html", context)


def _decide(case: Case, request: HttpRequest, actor: Member) -> None:
    if "reason" in request.POST:
        cases, reason = Case.objects.filter(pk=case.pk), request.POST["reason"]
        screening.exclude_cases(study=case.study, cases=cases, reason=reason, actor=actor)
    else:
        screening.keep_case(case=case, for_concordance="aside" in request.POST, actor=actor)


@study_view(Role.MANAGER)
@require_POST
def find_exclusions(request: HttpRequest, member: Member) -> HttpResponse:
    proposals.request_search(member.study)
    return redirect("rounds:screening", member.study.slug)


@study_view(Role.MANAGER)
@require_POST
def exclude_proposed(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    labels = {entry.key: entry.label for entry in study.protocol.exclusions}
    if (key := request.POST.get("rule", "")) not in labels:
        raise Http404
    ticked = set(request.POST.getlist("case"))
    chosen = [
        pk
        for pk in proposals.proposed(member, proposals.latest_search(study), key)
        if str(pk) in ticked
    ]
    with announced(request, f"Excluded {len(chosen)} case{pluralize(chosen)}."):
        cases = Case.objects.filter(pk__in=chosen)
        screening.exclude_cases(study=study, cases=cases, reason=labels[key], actor=member)
    return redirect("rounds:screening", study.slug)


def _unscreened(study: Study) -> QuerySet[Case]:
    return study.cases.included().readable().filter(screening=None).order_by("pk")
