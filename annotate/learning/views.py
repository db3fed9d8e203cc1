from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from annotate.cases.films import thumbnail_response
from annotate.jobs.queue import cancel
from annotate.learning import charts, loop, schedule, transfer, versions
from annotate.learning.corrections import recent_corrections
from annotate.learning.forms import AdoptForm, TrainForm
from annotate.learning.models import ModelVersion, Trial
from annotate.studies.access import study_view
from annotate.studies.blinding import is_blinded, not_hidden, note_results_seen
from annotate.studies.models import Member, Role
from annotate.studies.outcomes import announced
from morphometry.errors import InputError

WORST_CASES = 4
PICTURE_SIDE = 1200


@never_cache
@require_safe
@study_view(Role.MANAGER, Role.ANALYST)
def models(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    listed = list(study.model_versions.order_by("-number")[:50])
    current = versions.current_model(study)
    context: dict[str, object] = {
        "current": current,
        "versions": [(version, charts.headline(version)) for version in listed],
        "jobs": schedule.jobs_to_show(study),
        "retrains": loop.retrains_by_itself(study),
        "train_form": TrainForm(),
        "adopt_form": AdoptForm(sources=versions.pinnable(member)),
        "blinded": is_blinded(member),
    }
    if not context["blinded"]:
        context["curve"] = charts.learning_curve(reversed(listed))
        context["corrections"] = recent_corrections(study)
        if current and (headline := charts.headline(current)):
            role, score = headline
            worst = _trials(member, current).filter(role=role).order_by("-error")[:WORST_CASES]
            # Only these pictures tell where a case's marks lie. A mean error gives none away.
            for trial in worst if member.is_manager else ():
                note_results_seen(member, trial.case)
            misses = [charts.miss(trial) for trial in worst]
            bars = charts.error_bars(score, study.protocol)
            context |= {"role": role, "score": score, "bars": bars, "worst": misses}
    return TemplateResponse(request, "learning/models.html", context)


@require_POST
@study_view(Role.MANAGER)
def train(request: HttpRequest, member: Member) -> HttpResponse:
    form = TrainForm(request.POST)
    with announced(request):
        if not form.is_valid():
            raise InputError("Choose one of the listed models.")
        loop.start_training(study=member.study, actor=member, kind=form.cleaned_data["kind"])
    return redirect("learning:models", member.study.slug)


@require_POST
@study_view(Role.MANAGER)
def cancel_job(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    cancel(get_object_or_404(schedule.model_jobs(member.study), pk=pk))
    return redirect("learning:models", member.study.slug)


@require_POST
@study_view(Role.MANAGER)
def adopt(request: HttpRequest, member: Member) -> HttpResponse:
    form = AdoptForm(request.POST, request.FILES, sources=versions.pinnable(member))
    with announced(request):
        if not form.is_valid():
            raise InputError(" ".join(str(e) for errors in form.errors.values() for e in errors))
        if file := form.cleaned_data["file"]:
            version = transfer.import_model(study=member.study, actor=member, data=file.read())
        else:
            source = form.cleaned_data["source"]
            version = transfer.pin_model(study=member.study, actor=member, source=source)
        messages.success(request, f"{version} is now this study's model.")
    return redirect("learning:models", member.study.slug)


@require_POST
@study_view(Role.MANAGER)
def make_current(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    version = get_object_or_404(member.study.model_versions, number=number)
    with announced(request):
        versions.make_current(version=version, actor=member)
    return redirect("learning:models", member.study.slug)


@require_safe
@study_view(Role.MANAGER)
def download(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    version = get_object_or_404(member.study.model_versions.exclude(weights=""), number=number)
    if is_blinded(member):
        raise PermissionDenied("The model is hidden until you have finished reading blind.")
    data = transfer.export_model(version=version, actor=member)
    name = f"{member.study.slug}-v{number}.safetensors"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(data, "application/octet-stream", headers=headers)


@require_safe
@study_view(Role.MANAGER)
def trial_picture(request: HttpRequest, member: Member, number: int, pk: int) -> HttpResponse:
    version = get_object_or_404(member.study.model_versions, number=number)
    return thumbnail_response(get_object_or_404(_trials(member, version), pk=pk).case, PICTURE_SIDE)


def _trials(member: Member, version: ModelVersion) -> QuerySet[Trial]:
    return version.trials.filter(not_hidden(member)).select_related("case")
