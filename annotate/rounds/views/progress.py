"""Who has read how much, and reminding them."""

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST, require_safe

from annotate.rounds import reminders
from annotate.rounds.forms import ReminderForm
from annotate.rounds.progress import flagged_assignments, measure_pace, study_progress
from annotate.studies.access import study_view
from annotate.studies.blinding import hidden_among
from annotate.studies.models import Member, Role
from annotate.studies.outcomes import announced


@study_view(Role.MANAGER)
@require_safe
def progress(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    rounds = study_progress(study)
    measure_pace(rounds)
    page = Paginator(flagged_assignments(study), 25).get_page(request.GET.get("page"))
    context: dict[str, object] = {
        "rounds": rounds,
        "page": page,
        "hidden": hidden_among(member, [turn.case_id for turn in page]),
    }
    if settings.EMAIL_CONFIGURED:
        context["reminder_form"] = ReminderForm(initial={"days": study.reminder_days})
        context["sending"] = study.jobs.filter(handler=reminders.SEND).order_by("pk").last()
    return TemplateResponse(request, "rounds/progress.html", context)


@study_view(Role.MANAGER)
@require_POST
def remind(request: HttpRequest, member: Member) -> HttpResponse:
    with announced(request, "Reminders are on their way."):
        reminders.remind_readers(study=member.study, actor=member)
    return redirect("rounds:progress", member.study.slug)


@study_view(Role.MANAGER)
@require_POST
def set_reminders(request: HttpRequest, member: Member) -> HttpResponse:
    form = ReminderForm(request.POST)
    if form.is_valid():
        with announced(request, "Saved."):
            days = form.cleaned_data["days"]
            reminders.set_reminder_days(study=member.study, days=days, actor=member)
    else:
        messages.error(request, str(form.errors["days"][0]))
    return redirect("rounds:progress", member.study.slug)
