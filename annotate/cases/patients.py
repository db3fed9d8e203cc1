"""The keyed hashes that stand for patients. No identifier itself is stored."""

from django.conf import settings
from django.db.models import Q

from annotate.studies.models import Study
from morphometry.imaging import Identifiers
from morphometry.imaging.pseudonyms import is_placeholder, pseudonym


def key_of(kind: str, identifier: str, issuer: str = "") -> str:
    return pseudonym(settings.PSEUDONYM_KEY.encode(), kind, identifier, issuer)


def file_keys(identifiers: Identifiers, pixel_digest: str) -> dict[str, str]:
    """The `Case` fields for a file's identifiers. They are the same in every study of a site."""
    keys = {"patient_key": key_of("film", pixel_digest)}
    if not is_placeholder(identifiers.patient_id):
        keys["patient_id_key"] = key_of("patient_id", identifiers.patient_id)
        keys["institution_key"] = key_of("institution", identifiers.institution)
        keys["patient_key"] = dicom_patient_key(keys["patient_id_key"], keys["institution_key"])
    if not is_placeholder(identifiers.accession):
        keys["accession_key"] = key_of("accession", identifiers.accession)
    return keys


def dicom_patient_key(patient_id_key: str, institution_key: str) -> str:
    return key_of("patient", patient_id_key, institution_key)


def label_key(study: Study, label: str) -> str:
    """The key for a case table's patient, whose "1" is not another study's "1"."""
    return key_of("label", label, str(study.pk))


def identified_by(study: Study, identifier: str) -> Q:
    """The cases with this patient id, accession number or patient in the case table."""
    return (
        Q(patient_id_key=key_of("patient_id", identifier))
        | Q(accession_key=key_of("accession", identifier))
        | Q(patient_key=label_key(study, identifier))
    )
