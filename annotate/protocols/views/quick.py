"""Quick measure: one film, no study."""

from pathlib import Path
from uuid import UUID

from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from annotate.cases import films
from annotate.jobs.models import Job
from annotate.learning.versions import models_for
from annotate.protocols import loose
from annotate.protocols.chores import discard_films
from annotate.protocols.forms import ParametersForm
from annotate.protocols.library import chosen_protocol, protocol_choices
from annotate.protocols.measuring import Body, Sheet, measure_film
from annotate.protocols.models import LooseFilm
from annotate.protocols.suggesting import ask_for_suggestion
from annotate.protocols.views.plumbing import (
    Json,
    download,
    endpoint,
    parse,
    protocol_json,
)
from annotate.studies.access import signed_in
from morphometry.errors import InputError
from morphometry.protocols import require_complete


class Choice(Body):
    protocol: str


class ModelChoice(Choice):
    model: int


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    return TemplateResponse(
        request, "protocols/quick.html", {"choices": protocol_choices(signed_in(request))}
    )


@endpoint
def choose(request: HttpRequest) -> Json:
    user = signed_in(request)
    protocol = chosen_protocol(user, parse(Choice, request.body).protocol)
    return {
        "protocol": protocol_json(protocol),
        "parameters": [
            {"key": f.name, "label": f.label, "value": f.value()} for f in ParametersForm(protocol)
        ],
        "models": [
            {"id": v.pk, "name": f"{v.study.name}: {v.name}"} for v in models_for(user, protocol)
        ],
    }


@endpoint
def upload(request: HttpRequest) -> Json:
    from morphometry.imaging import read_image
    from morphometry.imaging.limits import MAX_FILE_BYTES, ChooseFrameError

    file, frame = request.FILES.get("file"), request.POST.get("frame", "")
    if not file:
        raise InputError("Choose a film.")
    try:
        image = read_image(
            file.read(MAX_FILE_BYTES + 1), frame=int(frame[:9]) if frame.isdecimal() else None
        )
    except ChooseFrameError as error:
        return {"frames": error.frames}
    except InputError as error:
        raise InputError(f"This file cannot be opened: {error}.") from None
    return _opened(loose.keep_film(owner=signed_in(request), image=image))


@endpoint
def sample(request: HttpRequest) -> Json:
    from annotate.demo.sample import draw_sample

    user = signed_in(request)
    image, marks = draw_sample(chosen_protocol(user, parse(Choice, request.body).protocol))
    return {**_opened(loose.keep_film(owner=user, image=image)), "marks": marks}


@endpoint
def reopen(request: HttpRequest, token: UUID) -> Json:
    return _opened(loose.film_or_404(signed_in(request), token))


@endpoint
def discard(request: HttpRequest, token: UUID) -> Json:
    discard_films([loose.film_or_404(signed_in(request), token)])
    return {}


@require_safe
def tile(request: HttpRequest, token: UUID, level: int, column: int, row: int) -> HttpResponse:
    return films.tile_response(
        loose.as_case(loose.film_or_404(signed_in(request), token)), level, column, row
    )


@endpoint
def measure(request: HttpRequest, token: UUID) -> Json:
    case = loose.as_case(loose.film_or_404(signed_in(request), token))
    measured = measure_film(case, parse(Sheet, request.body))
    spacing = measured.spacing and {**measured.spacing._asdict(), "source": measured.scale_source}
    return {**measured.evaluation, "values": measured.rows, "spacing": spacing}


@endpoint
def suggest(request: HttpRequest, token: UUID) -> Json:
    user = signed_in(request)
    film, choice = loose.film_or_404(user, token), parse(ModelChoice, request.body)
    job = ask_for_suggestion(
        user=user, film=film, protocol=chosen_protocol(user, choice.protocol), model=choice.model
    )
    return {
        "status": reverse("jobs:status", args=[job.pk]),
        "result": reverse("protocols:suggestion", args=[token, job.pk]),
    }


@endpoint
def suggestion(request: HttpRequest, token: UUID, pk: int) -> Json:
    jobs = Job.objects.filter(user=signed_in(request), arguments__film=str(token))
    return {"marks": get_object_or_404(jobs, pk=pk, state=Job.State.DONE).result["marks"]}


@require_POST
@never_cache
def plan(request: HttpRequest, token: UUID) -> HttpResponse:
    from annotate.protocols.plan import draw_panels

    case = loose.as_case(loose.film_or_404(signed_in(request), token))
    try:
        sheet = parse(Sheet, request.POST.get("sheet", ""))
        measured = measure_film(case, sheet)
        if sheet.confirmed:
            require_complete(measured.protocol, measured.marks, measured.answers)
    except InputError as error:
        return TemplateResponse(request, "protocols/plan.html", {"problem": error}, status=400)
    context = {
        "measured": measured,
        "confirmed": sheet.confirmed,
        "panels": draw_panels(case, measured),
        "parameters": ParametersForm(measured.protocol),
        "answers": [
            (q, measured.answers[q.key])
            for q in measured.protocol.questions
            if q.key in measured.answers
        ],
    }
    if "save" not in request.POST:
        return TemplateResponse(request, "protocols/plan.html", context)
    styles = Path(str(finders.find("protocols/plan.css"))).read_text(encoding="utf-8")
    saved = render_to_string("protocols/plan.html", {**context, "styles": styles}, request)
    return download(saved, f"{measured.protocol.name} plan", ".html", "text/html")


def _opened(film: LooseFilm) -> Json:
    url = reverse("protocols:film", args=[film.token])
    return {"url": url, "film": films.describe(loose.as_case(film), f"{url}tiles/")}
