"""Making a case of an image that a PACS has handed over."""

import json

from annotate.cases import disk, patients
from annotate.cases.adding import Addition, add_image
from annotate.cases.sealing import seal
from annotate.learning.schedule import schedule_learning
from annotate.pacs.models import Endpoint, Origin
from annotate.studies import audit
from annotate.studies.models import Member, Study
from morphometry.formats.dicom_sr import FRAME_TAG, IMAGE_TAGS
from morphometry.imaging import dicom, read_image
from morphometry.imaging.dicom_tags import text


def add_from_pacs(
    *,
    study: Study,
    content: bytes,
    endpoint: Endpoint | None,
    actor: Member | None,
    frame: int | None = None,
) -> Addition:
    """Import a DICOM file under a name that says nothing, and keep what a report will need."""
    disk.require_room(len(content))
    image = read_image(content, frame=frame)
    name = "pacs-" + patients.key_of("instance", image.identifiers.instance_uid)[:10]
    case, addition = add_image(study=study, name=name, image=image)
    dataset = dicom.parse(content)
    tags = {keyword: text(dataset, keyword) for keyword in IMAGE_TAGS}
    if image.frames > 1:
        tags[FRAME_TAG] = str(image.frame)
    Origin.objects.get_or_create(
        case=case, defaults={"endpoint": endpoint, "sealed_tags": seal("origin", json.dumps(tags))}
    )
    if addition == "added":
        audit.record(study, actor, "pacs.case_added", case=case.pk)
        schedule_learning(study)
    return addition
