"""Who gets into each route. A new route fails the walk until it has a row here.

It is written from the product's rules, and never derived from the code under test.
"""

from dataclasses import dataclass, field

from tests.blinding.world import PLAIN_MARKS, marks_at

MANAGERS = {"manager", "blind manager"}
READERS = {"blind", "assisted", "blind manager"}
ADJUDICATOR = {"adjudicator"}
ANALYST = {"analyst"}
RESULTS = {"manager", "analyst"}
"""A manager who still reads blind is not among them."""
UNBLIND_MANAGER = OWNER = {"manager"}
ASSIGNED = READERS | ADJUDICATOR
MEMBERS = MANAGERS | ASSIGNED | ANALYST
ADMINISTRATOR = {"administrator"}
USERS = MEMBERS | ADMINISTRATOR | {"outsider"}
ANYONE = USERS | {"anonymous"}


@dataclass
class Row:
    admits: dict[str, set[str]]
    """By method."""
    parts: dict = field(default_factory=dict)
    """Where a part of the path is not the usual one: the name of something in the world."""
    body: dict | list | None = None
    """JSON, or the pairs of a form."""
    queries: tuple = ("",)
    as_reader: bool = False
    """Whether a manager who reads blind must be told no more here than any blind reader."""


def row(*, body=None, queries=("",), as_reader=False, **entries):
    admits = {name: entries.pop(name) for name in list(entries) if name.isupper()}
    return Row(admits, entries, body, queries, as_reader)


def form(who, **options):
    return row(GET=who, POST=who, **options)


WORK = {"marks": marks_at(5, 5)}
STREAMED = ("landmarks", "measurements", "consensus", "answers", "coco", "yolo", "cvat")
STREAMED += ("label-studio", "labelme", "slicer", "tps")
CONTENTS = ("readings", "consensus", "models")
TRAINED = {"blind"} | MANAGERS

PAGES = {
    "accounts:account": row(GET=USERS),
    "accounts:people": row(GET=ADMINISTRATOR),
    "accounts:person": form(ADMINISTRATOR, pk="other.user"),
    "api:tokens": form(USERS),
    "api:revoke": row(POST=OWNER, pk="api_token"),
    "api:schema": row(GET=ANYONE),
    "api:docs": row(GET=ANYONE),
    "demo:create": form(USERS),
    "jobs:status": row(GET=MEMBERS, pk="upload.job"),
    "studies:list": row(GET=USERS),
    "studies:new": form(USERS),
    "studies:overview": row(GET=MEMBERS),
    "studies:unblind": form(MANAGERS | ANALYST | ADJUDICATOR),
    "studies:team": form(MANAGERS),
    "studies:member": form(MANAGERS, pk="other"),
    "studies:remove_member": row(POST=MANAGERS, pk="other"),
    "studies:withdraw_invitation": row(POST=MANAGERS, pk="invitation"),
    "studies:invitation": form(ANYONE),
    "studies:audit": row(GET=MANAGERS),
    "studies:settings": form(MANAGERS),
    "studies:lock": row(POST=MANAGERS),
    "studies:unlock": row(POST=MANAGERS),
    "studies:erase": form(MANAGERS),
    "studies:erase_patient": form(MANAGERS),
    "protocols:list": form(USERS),
    "protocols:new": form(USERS),
    "protocols:edit": form(OWNER, pk="saved"),
    "protocols:delete": row(POST=OWNER, pk="saved"),
    "protocols:file": row(GET=MEMBERS, queries=["protocol=study:watched"]),
    "protocols:check": row(POST=USERS, body={}),
    "protocols:study": row(GET=MEMBERS, POST=MANAGERS),
    "protocols:study_edit": form(MANAGERS),
    "protocols:study_file": row(GET=MEMBERS),
    "protocols:quick": row(GET=USERS, as_reader=True),
    "protocols:choose": row(POST=USERS, body={"protocol": "study:watched"}, as_reader=True),
    "protocols:upload": row(POST=USERS),
    "protocols:sample": row(POST=USERS, body={}),
    "protocols:film": row(POST=OWNER, token="loose"),
    "protocols:discard": row(POST=OWNER, token="loose"),
    "protocols:tile": row(GET=OWNER, token="loose"),
    "protocols:values": row(POST=OWNER, token="loose", body={}),
    "protocols:suggest": row(POST=OWNER, token="loose", body={}),
    "protocols:suggestion": row(POST=OWNER, token="loose", pk="loose_job"),
    "protocols:plan": row(POST=OWNER, token="loose"),
    "cases:list": row(GET=MANAGERS),
    "cases:find": row(POST=MANAGERS),
    "cases:calibrate": row(POST=MANAGERS),
    "cases:table": row(POST=MANAGERS),
    "cases:upload": row(POST=MANAGERS),
    "cases:upload_plan": row(POST=MANAGERS),
    "cases:upload_estimate": row(POST=MANAGERS),
    "cases:upload_known": row(POST=MANAGERS),
    "cases:detail": form(MANAGERS),
    "cases:reset_calibration": row(POST=MANAGERS),
    "cases:black_out": row(POST=MANAGERS),
    "cases:clear_flag": row(POST=MANAGERS),
    "cases:clear_flags": row(POST=MANAGERS),
    "cases:thumbnail": row(GET=MANAGERS),
    "cases:tile": row(GET=MANAGERS),
    "rounds:list": row(GET=MANAGERS),
    "rounds:design": form(MANAGERS),
    "rounds:new": form(MANAGERS, queries=["", "kind=repeat", "kind=concordance"]),
    "rounds:edit": form(MANAGERS, pk="round"),
    "rounds:act": row(POST=MANAGERS, pk="concordance", body=[("action", "close")]),
    "rounds:concordance": row(GET=MANAGERS | READERS, pk="concordance"),
    "rounds:feedback": row(GET=TRAINED, pk="concordance", token="feedback"),
    "rounds:feedback_tile": row(GET=TRAINED, pk="concordance", token="feedback"),
    "rounds:admit": row(POST=MANAGERS, pk="concordance", reader="other"),
    "rounds:screening": row(GET=MANAGERS),
    "rounds:screen": form(MANAGERS),
    "rounds:find_exclusions": row(POST=MANAGERS),
    "rounds:exclude_proposed": row(POST=MANAGERS, body=[("rule", "far")]),
    "rounds:progress": row(GET=MANAGERS),
    "rounds:remind": row(POST=MANAGERS),
    "rounds:set_reminders": row(POST=MANAGERS),
    "rounds:review": row(GET=RESULTS),
    "rounds:tile": row(GET=MANAGERS | ANALYST),
    "rounds:return": row(POST=UNBLIND_MANAGER, pk="reading.assignment.case", reading="reading"),
    "rounds:adjudication": row(GET=MANAGERS | ADJUDICATOR),
    "rounds:adjudicate_next": row(POST=ADJUDICATOR),
    "rounds:adjudicate": row(POST=ADJUDICATOR),
    "reading:room": row(GET=READERS, as_reader=True),
    "reading:script": row(GET=ANYONE),
    "reading:next": row(POST=READERS, body={}, as_reader=True),
    "reading:next_to_adjudicate": row(POST=ADJUDICATOR, body={}),
    "reading:history": row(GET=ASSIGNED, as_reader=True),
    "reading:assignment": row(GET=ASSIGNED, as_reader=True),
    "reading:tile": row(GET=ASSIGNED, as_reader=True),
    "reading:open": row(POST=ASSIGNED, body={}, as_reader=True),
    "reading:draft": row(POST=ASSIGNED, body={"revision": 0, "changes": {}}, as_reader=True),
    "reading:evaluate": row(POST=ASSIGNED, body=WORK, as_reader=True),
    "reading:submit": row(POST=ASSIGNED, body=WORK, as_reader=True),
    "reading:skip": row(POST=ASSIGNED, body={"reason": "Blurred"}, as_reader=True),
    "reading:example": form(MANAGERS),
    "reading:example_tile": row(GET=MEMBERS, pk="example"),
    "analysis:report": form(RESULTS),
    "analysis:file": row(GET=RESULTS, pk="report"),
    "analysis:agreement": form(USERS),
    "learning:models": row(GET=MANAGERS | ANALYST),
    "learning:train": row(POST=MANAGERS),
    "learning:adopt": row(POST=MANAGERS),
    "learning:cancel": row(POST=MANAGERS, pk="job"),
    "learning:make_current": row(POST=MANAGERS),
    "learning:download": row(GET=UNBLIND_MANAGER),
    "learning:picture": row(GET=UNBLIND_MANAGER, pk="trial"),
    "exchange:import": form(MANAGERS),
    "exchange:upload": form(MANAGERS, pk="upload"),
    "exchange:export": form(RESULTS),
    "exchange:prepared": row(GET=RESULTS, pk="export"),
    "exchange:download": row(GET=RESULTS, queries=[f"content={c}" for c in CONTENTS]),
    "exchange:release": row(POST=UNBLIND_MANAGER),
    "exchange:release_file": row(GET=RESULTS),
    "exchange:import_release": form(USERS),
    "pacs:endpoints": row(GET=ADMINISTRATOR),
    "pacs:new_endpoint": form(ADMINISTRATOR),
    "pacs:endpoint": form(ADMINISTRATOR, pk="pacs"),
    "pacs:search": form(MANAGERS),
    "pacs:pull": row(POST=MANAGERS, pk="pacs"),
    "pacs:send": row(POST=MANAGERS, pk="pacs"),
}

STUDY = "studies/<slug>/"
CASE, TURN = f"{STUDY}cases/<pk>/", f"{STUDY}assignments/<token>/"
ROUND, MODEL = f"{STUDY}rounds/<pk>/", f"{STUDY}models/<number>/"
OF_THE_STUDY = {"protocol": "study:watched"}
EXPORTS = [f"format={name}" for name in STREAMED] + [f"format=coco&content={c}" for c in CONTENTS]

API = {
    "account/": row(GET=USERS),
    "account/tokens/": row(GET=USERS),
    "account/tokens/<pk>/": row(DELETE=OWNER, pk="api_token"),
    "agreement/": row(POST=USERS),
    "demo/": row(POST=USERS),
    "join/": row(POST=USERS),
    "jobs/<pk>/": row(GET=MEMBERS, pk="upload.job"),
    "jobs/<pk>/cancel/": row(POST=MANAGERS, pk="job"),
    "measure/": row(POST=USERS, body={**OF_THE_STUDY, "marks": PLAIN_MARKS}),
    "measure/films/": row(POST=USERS),
    "measure/films/<token>/": row(DELETE=OWNER, token="loose"),
    "measure/films/<token>/suggest/": row(
        POST=OWNER, token="loose", body={**OF_THE_STUDY, "model": 1}
    ),
    "measure/models/": row(POST=USERS, body=OF_THE_STUDY, as_reader=True),
    "pacs/": form(ADMINISTRATOR),
    "pacs/<pk>/": row(PUT=ADMINISTRATOR, DELETE=ADMINISTRATOR, pk="pacs"),
    "protocols/": form(USERS),
    "protocols/check/": row(POST=USERS, body=OF_THE_STUDY),
    "protocols/<pk>/": row(PUT=OWNER, DELETE=OWNER, pk="saved", body={"yaml": "name: Empty"}),
    "releases/import/": row(POST=USERS),
    "sample-size/": row(POST=USERS, body={"method": "precision", "icc": 0.8, "readers": 3}),
    "studies/": form(USERS),
    STUDY: row(GET=MEMBERS, PATCH=MANAGERS),
    f"{STUDY}lock/": row(POST=MANAGERS),
    f"{STUDY}unlock/": row(POST=MANAGERS),
    f"{STUDY}unblind/": row(POST=MANAGERS | ANALYST | ADJUDICATOR),
    f"{STUDY}erase/": row(POST=MANAGERS),
    f"{STUDY}audit/": row(GET=MANAGERS),
    f"{STUDY}jobs/": row(GET=MANAGERS),
    f"{STUDY}members/": row(GET=MANAGERS),
    f"{STUDY}members/<pk>/": row(PATCH=MANAGERS, DELETE=MANAGERS, pk="other"),
    f"{STUDY}invitations/": form(MANAGERS, body={"roles": ["reader"]}),
    f"{STUDY}invitations/<pk>/": row(DELETE=MANAGERS, pk="invitation"),
    f"{STUDY}protocol/": row(GET=MEMBERS, PUT=MANAGERS),
    f"{STUDY}protocol/parameters/": row(PUT=MANAGERS, body={"parameters": {}}),
    f"{STUDY}protocol/versions/<number>/": row(GET=MEMBERS),
    f"{STUDY}cases/": form(MANAGERS),
    f"{STUDY}cases/search/": row(POST=MANAGERS, body={"text": "name"}),
    f"{STUDY}cases/table/": row(POST=MANAGERS),
    f"{STUDY}cases/calibrate/": row(POST=MANAGERS),
    f"{STUDY}cases/exclude/": row(POST=MANAGERS),
    f"{STUDY}cases/include/": row(POST=MANAGERS),
    f"{STUDY}proposed-exclusions/": form(MANAGERS),
    CASE: row(GET=MANAGERS),
    f"{CASE}pixels/": row(GET=MANAGERS | ANALYST),
    f"{CASE}calibration/": row(PUT=MANAGERS, DELETE=MANAGERS),
    f"{CASE}black-out/": row(POST=MANAGERS),
    f"{STUDY}cases/clear-burned-in/": row(POST=MANAGERS),
    f"{CASE}erase-patient/": row(POST=MANAGERS),
    f"{CASE}keep/": row(POST=MANAGERS),
    f"{CASE}review/": row(GET=RESULTS),
    f"{CASE}adjudicate/": row(POST=ADJUDICATOR),
    f"{STUDY}plan/": row(GET=MANAGERS, PUT=MANAGERS),
    f"{STUDY}rounds/": form(MANAGERS),
    ROUND: row(PATCH=MANAGERS, DELETE=MANAGERS, pk="round"),
    f"{ROUND}close/": row(POST=MANAGERS, pk="round"),
    f"{ROUND}reopen/": row(POST=MANAGERS, pk="round"),
    f"{ROUND}feedback/": row(GET=MANAGERS | READERS, pk="concordance"),
    f"{ROUND}admit/": row(POST=MANAGERS, pk="concordance"),
    f"{STUDY}progress/": row(GET=MEMBERS),
    f"{STUDY}progress/flags/": row(GET=MANAGERS),
    f"{STUDY}progress/remind/": row(POST=MANAGERS),
    f"{STUDY}assignments/": row(GET=ASSIGNED, as_reader=True),
    f"{STUDY}assignments/next/": row(POST=READERS, as_reader=True),
    TURN: row(GET=ASSIGNED, as_reader=True),
    f"{TURN}pixels/": row(GET=ASSIGNED, as_reader=True),
    f"{TURN}draft/": row(POST=ASSIGNED, body={"revision": 0, "changes": {}}, as_reader=True),
    f"{TURN}evaluate/": row(POST=ASSIGNED, body=WORK, as_reader=True),
    f"{TURN}submit/": row(POST=ASSIGNED, body=WORK, as_reader=True),
    f"{TURN}skip/": row(POST=ASSIGNED, body={"reason": "Blurred"}, as_reader=True),
    f"{STUDY}example/": row(GET=MEMBERS, PUT=MANAGERS, DELETE=MANAGERS, as_reader=True),
    f"{STUDY}example/pixels/": row(GET=MEMBERS),
    f"{STUDY}adjudication/": row(GET=MANAGERS | ADJUDICATOR),
    f"{STUDY}adjudication/next/": row(POST=ADJUDICATOR),
    f"{STUDY}readings/": row(GET=RESULTS),
    f"{STUDY}readings/<pk>/return/": row(POST=UNBLIND_MANAGER, pk="reading", body={"note": "Look"}),
    f"{STUDY}consensus/": row(GET=RESULTS),
    f"{STUDY}report/": form(RESULTS),
    f"{STUDY}report/statistics/": row(GET=RESULTS),
    f"{STUDY}report/file/": row(GET=RESULTS),
    f"{STUDY}models/": row(GET=MANAGERS | ANALYST),
    f"{STUDY}models/train/": row(POST=MANAGERS),
    f"{STUDY}models/import/": row(POST=MANAGERS),
    f"{STUDY}models/pin/": row(POST=MANAGERS, body={"study": "watched"}),
    f"{STUDY}models/corrections/": row(GET=RESULTS),
    f"{MODEL}card/": row(GET=RESULTS),
    f"{MODEL}make-current/": row(POST=MANAGERS),
    f"{MODEL}file/": row(GET=UNBLIND_MANAGER),
    f"{MODEL}suggestions/": row(GET=RESULTS),
    f"{STUDY}suggestions/": row(POST=MANAGERS),
    f"{STUDY}imports/": row(POST=MANAGERS),
    f"{STUDY}imports/readings/": row(POST=MANAGERS),
    f"{STUDY}imports/<pk>/": row(GET=MANAGERS, DELETE=MANAGERS, pk="upload"),
    f"{STUDY}imports/<pk>/preview/": row(POST=MANAGERS, pk="upload"),
    f"{STUDY}imports/<pk>/store/": row(POST=MANAGERS, pk="upload"),
    f"{STUDY}export/": row(GET=RESULTS, queries=EXPORTS),
    f"{STUDY}exports/": row(POST=RESULTS, body={"format": "xlsx"}),
    f"{STUDY}exports/<pk>/file/": row(GET=RESULTS, pk="export"),
    f"{STUDY}releases/": row(GET=RESULTS, POST=UNBLIND_MANAGER),
    f"{STUDY}releases/<number>/file/": row(GET=RESULTS),
    f"{STUDY}pacs/": row(GET=MANAGERS),
    f"{STUDY}pacs/<pk>/search/": row(POST=MANAGERS, pk="pacs", body={"modality": "DX"}),
    f"{STUDY}pacs/<pk>/pull/": row(POST=MANAGERS, pk="pacs"),
    f"{STUDY}pacs/<pk>/send/": row(POST=UNBLIND_MANAGER, pk="pacs"),
}

UNGUARDED = {
    *("api:dispatch", "accounts/first/<token>/", "accounts/login/", "accounts/password/reset/"),
    *("account_login", "account_logout", "account_inactive", "account_signup", "account_email"),
    *("account_reauthenticate", "account_request_reauthentication_code"),
    *("account_confirm_reauthentication_code", "account_email_verification_sent"),
    *("account_change_password", "account_set_password", "account_reset_password"),
    *("account_confirm_login_code", "account_confirm_email", "account_reset_password_done"),
    *("account_reset_password_from_key", "account_reset_password_from_key_done"),
    *("mfa_index", "mfa_authenticate", "mfa_reauthenticate", "mfa_activate_totp"),
    *("mfa_deactivate_totp", "mfa_view_recovery_codes", "mfa_generate_recovery_codes"),
    *("mfa_download_recovery_codes", "socialaccount_login_cancelled", "socialaccount_login_error"),
    *("socialaccount_signup", "socialaccount_connections", "accounts/social/login/cancelled/"),
    *("accounts/social/login/error/", "accounts/social/signup/", "accounts/social/connections/"),
}
"""Signing in, whose statuses follow the account and not a role. They are walked for canaries."""
