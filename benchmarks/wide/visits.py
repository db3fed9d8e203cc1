"""What is asked of each route. A page or endpoint that takes a plain GET needs no row."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from annotate.cases.sealing import seal
from benchmarks.wide.study import PROTOCOL, TABLE, film, marks

STUDY = "studies/<slug>/"
CASE, TURN = f"{STUDY}cases/<pk>/", f"{STUDY}assignments/<token>/"
ROUND, UPLOAD = f"{STUDY}rounds/<pk>/", f"{STUDY}imports/<pk>/"

Weight = Literal["light", "heavy", "whole study"]
"""Only what is light has a limit. What is heavy draws a report or loads pandas, at any size."""

EXCUSED = {
    r"account_(?!login$)|mfa_|socialaccount_|accounts/": "allauth's, and no study is in them",
    r"api:dispatch": "it only hands a request to the API's own routes",
    r"pacs:(pull|send)|.*pacs/<pk>/(search|pull|send)/": "they need a PACS",
    r"learning:adopt|.*models/(import|pin)/": "they need a trained model",
    r"releases/import/": "it makes a new study, by a job",
}
"""Patterns that match the start of a route's key, each with its reason."""

FORMS = {
    *("studies:new", "studies:settings", "studies:unblind", "studies:team", "studies:member"),
    *("studies:erase", "studies:erase_patient", "protocols:new", "cases:detail", "rounds:screen"),
    *("analysis:report", "exchange:import", "exchange:export", "demo:create"),
    "analysis:agreement",
}
"""The pages that are posted to below, and that take a plain GET as well."""

IDS = {
    **dict.fromkeys(("cases", "screening", "adjudication"), "case"),
    **dict.fromkeys(("team", "members", "admit"), "third"),
    **dict.fromkeys(("read", "assignments"), "turn"),
    **dict.fromkeys(("import", "imports"), "upload"),
    **dict.fromkeys(("files", "exports"), "export"),
    **dict.fromkeys(("review", "readings"), "reading"),
    "people": "user",
    "tokens": "api_token",
    "invitations": "invitation",
    "join": "secret",
    "protocols": "saved",
    "films": "loose",
    "suggestions": "suggesting",
    "rounds": "concordance",
    "jobs": "job",
    "trials": "trial",
    "studies": "slug",
}
"""Which of the study's ids follows a word in a path, if not the one of that name."""
USUAL_PARTS = {"number": 1, "version": 1, "level": 0, "column": 0, "row": 0, "name": "report.zip"}


@dataclass(frozen=True)
class Visit:
    method: str
    route: str
    data: dict[str, Any] = field(default_factory=dict)
    """The query of a GET, or else the body. A pair of a name and bytes is a file."""
    note: str = ""
    who: str = "manager"
    parts: dict[str, Any] = field(default_factory=dict)
    as_json: bool = False
    """For a page. The API's routes say themselves what they take."""
    after: "Visit | None" = None
    """What has to happen first. It is not timed."""
    weight: Weight = "light"

    @property
    def label(self) -> str:
        asker = "" if self.who == "manager" else f"as {self.who}"
        details = ", ".join(filter(None, [self.note, asker]))
        return f"{self.method} {self.route}" + (f" ({details})" if details else "")


def get(route: str, note: str = "", who: str = "manager", **query: object) -> Visit:
    return Visit("GET", route, query, note or " ".join(query), who)


def post(route: str, /, who: str = "manager", **body: object) -> Visit:
    return Visit("POST", route, body, who=who)


def script(route: str, /, who: str = "manager", **body: object) -> Visit:
    """A POST that a page's script makes."""
    return Visit("POST", route, body, who=who, as_json=True)


def visits(ids: dict[str, Any]) -> list[Visit]:
    groups = (_accounts, _studies, _protocols, _cases, _rounds, _reading, _results, _exchange)
    return [visit for group in groups for visit in group(ids)]


def _accounts(ids: dict[str, Any]) -> Iterator[Visit]:
    yield get("account_login", who="nobody")
    yield post("api:revoke")
    yield Visit("DELETE", "account/tokens/<pk>/")
    yield from map(post, ["demo:create", "demo/", "jobs/<pk>/cancel/"])
    pacs = {"name": "Other", "url": "dicom://PACS@pacs.invalid:104", "studies": [ids["slug"]]}
    yield from (Visit("POST", "pacs/", pacs), Visit("PUT", "pacs/<pk>/", pacs))
    yield Visit("DELETE", "pacs/<pk>/")


def _studies(ids: dict[str, Any]) -> Iterator[Visit]:
    yield post("studies:new", name="New", kind="reliability", protocol="tplo")
    yield post("studies/", name="New", protocol="tplo")
    yield Visit("PATCH", STUDY, {"name": "Renamed"})
    yield post("studies:settings", name="Renamed")
    for action in ("lock", "unblind"):
        yield from map(post, [f"studies:{action}", f"{STUDY}{action}/"])
    for route in ("studies:unlock", f"{STUDY}unlock/"):
        yield Visit("POST", route, after=post("studies:lock"))
    yield from (get("studies:audit"), get("studies:audit", "last page", page=10**6))
    yield from (get(f"{STUDY}audit/"), get(f"{STUDY}audit/", action="study.locked"))
    yield post("studies:team", roles="reader", places=1, days=1)
    yield post(f"{STUDY}invitations/", roles=["reader"])
    yield from (post("studies:withdraw_invitation"), Visit("DELETE", f"{STUDY}invitations/<pk>/"))
    yield post("join/", "outsider", secret=ids["secret"])
    yield post("studies:member", name="Renamed", roles="analyst")
    yield Visit("PATCH", f"{STUDY}members/<pk>/", {"roles": ["analyst"]})
    yield from (post("studies:remove_member"), Visit("DELETE", f"{STUDY}members/<pk>/"))
    yield post("studies:erase", words=ids["slug"])
    yield post(f"{STUDY}erase/", confirm=ids["slug"])
    yield from (post("studies:erase_patient", words="erase"), post(f"{CASE}erase-patient/"))


def _protocols(ids: dict[str, Any]) -> Iterator[Visit]:
    yield from (post("protocols:new", source=PROTOCOL), post("protocols/", yaml=PROTOCOL))
    yield Visit("PUT", "protocols/<pk>/", {"yaml": PROTOCOL})
    yield from (post("protocols:delete"), Visit("DELETE", "protocols/<pk>/"))
    yield get("protocols:file", protocol="tplo")
    yield script("protocols:check", source=PROTOCOL)
    yield post("protocols/check/", protocol="tplo")
    edited = f"{PROTOCOL}\n# Edited\n"
    yield Visit("PUT", f"{STUDY}protocol/", {"yaml": edited}, weight="whole study")
    parameters = {"parameters": {"target_tpa": 6}}
    yield Visit("PUT", f"{STUDY}protocol/parameters/", parameters, weight="whole study")

    yield from (
        script("protocols:choose", protocol="tplo"),
        post("measure/models/", protocol="tplo"),
    )
    for route in ("protocols:upload", "measure/films/"):
        yield post(route, file=("film.png", film(4)))
    sheet: dict[str, Any] = {"source": PROTOCOL, "marks": marks()}
    yield from (script("protocols:film"), script("protocols:values", **sheet))
    yield post("protocols:plan", sheet=json.dumps(sheet))
    yield post("measure/", protocol="tplo", marks=marks())
    yield script("protocols:suggest", protocol="tplo", model=ids["model"])
    yield post("measure/films/<token>/suggest/", protocol="tplo", model=ids["model"])
    yield script("protocols:suggestion")
    yield script("protocols:sample", protocol="tplo")
    # Its file does not come back with the database.
    spare = {"token": ids["spare_loose"]}
    yield Visit("POST", "protocols:discard", parts=spare)
    yield Visit("DELETE", "measure/films/<token>/", parts=spare)


def _cases(ids: dict[str, Any]) -> Iterator[Visit]:
    one = [ids["case"]]
    yield from (get("cases:list"), get("cases:list", "last page", page=10**6))
    yield from (get(f"{STUDY}cases/"), get(f"{STUDY}cases/", after=ids["near_the_last_case"]))
    for show in ("burned_in", "excluded", "test"):
        yield from (get(route, show, show=show) for route in ("cases:list", f"{STUDY}cases/"))
    yield post("cases:find", text="film")
    for text in ("film", "extra", "sex=female", "age=99"):
        yield get("cases:list", text, search=seal("search", text))
        yield Visit("POST", f"{STUDY}cases/search/", {"text": text}, text)

    listing = ("listing", json.dumps([{"path": "new.png", "digest": "0" * 64}]).encode())
    new = ("new.png", film(5))
    for step in ("upload", "upload_plan", "upload_estimate", "upload_known"):
        yield post(f"cases:{step}", listing=listing, files=new)
    yield post(f"{STUDY}cases/", files=new)
    for route in ("cases:table", f"{STUDY}cases/table/"):
        yield post(route, table=("cases.csv", b"case,split,weight\nfilm-1,train,20\n"))

    yield post("cases:calibrate", cases=one, spacing="0.1")
    yield Visit(
        "POST", "cases:calibrate", {"all": 1, "spacing": "0.1"}, "all", weight="whole study"
    )
    yield post("cases:detail", method="typed", spacing="0.1", scope="case")
    yield post(f"{STUDY}cases/calibrate/", cases=one, spacing_mm={"x": 0.1, "y": 0.1})
    ruler = {"method": "ruler", "mark": {"points": [[0, 0], [0, 100]]}, "length_mm": 10}
    yield Visit("PUT", f"{CASE}calibration/", {**ruler, "scope": "unscaled"})
    yield from (post("cases:reset_calibration"), Visit("DELETE", f"{CASE}calibration/"))
    for route in ("cases:black_out", f"{CASE}black-out/"):
        yield post(route, left=0, top=0, right=9, bottom=9)
    yield from (post("cases:clear_flag"), post("cases:clear_flags", all=1))
    yield post(f"{STUDY}cases/clear-burned-in/", cases=one)

    yield post("rounds:screen", reason="Blurred")
    yield post(f"{STUDY}cases/exclude/", cases=one, reason="Blurred")
    yield from (post(f"{STUDY}cases/include/", cases=one), post(f"{CASE}keep/"))
    yield from map(post, ["rounds:find_exclusions", f"{STUDY}proposed-exclusions/"])
    yield post("rounds:exclude_proposed", rule="steep", case=one)


def _rounds(ids: dict[str, Any]) -> Iterator[Visit]:
    aim = {"method": "precision", "icc": 0.8, "readers": 3}
    yield from (Visit("POST", "sample-size/", aim), Visit("PUT", f"{STUDY}plan/", aim))
    for kind in ("reading", "repeat", "concordance"):
        yield get("rounds:new", kind, kind=kind)
    yield post("rounds:new", mode="blind", inputs="eminence")
    yield post(f"{STUDY}rounds/", subset_size=50)
    shared_out = {"pk": ids["round_3"]}
    yield Visit("GET", "rounds:edit", parts=shared_out)
    yield Visit("PATCH", ROUND, {"readers_per_case": 3}, parts=shared_out)
    yield Visit("DELETE", ROUND, parts={"pk": ids["round_4"]})
    yield post("rounds:act", action="close")
    yield from map(post, [f"{ROUND}close/", f"{ROUND}reopen/", "rounds:admit"])
    yield post(f"{ROUND}admit/", reader=ids["first"])
    yield post("rounds:set_reminders", days=7)
    yield from map(post, ["rounds:remind", f"{STUDY}progress/remind/"])
    for who in ("manager", "halfway"):
        for route in ("rounds:progress", "rounds:adjudication", "learning:models"):
            yield get(route, who=who)
        for route in ("progress/flags/", "adjudication/"):
            yield get(STUDY + route, who=who)
        yield from (post(r, who) for r in ("rounds:adjudicate_next", f"{STUDY}adjudication/next/"))
        yield script("reading:next_to_adjudicate", who)
    yield from map(post, ["rounds:adjudicate", f"{CASE}adjudicate/"])
    yield from (post(r, note="Look") for r in ("rounds:return", f"{STUDY}readings/<pk>/return/"))


def _reading(ids: dict[str, Any]) -> Iterator[Visit]:
    for who in ("manager", "halfway", "assisted", "balanced", "repeating", "waiting", "working"):
        yield from (get("reading:room", who=who), script("reading:next", who))
        yield post(f"{STUDY}assignments/next/", who)
    for route in ("reading:assignment", "reading:tile", TURN, f"{TURN}pixels/"):
        yield get(route, who="working")
    yield script("reading:open", "working")
    steps: dict[str, dict[str, Any]] = {
        "draft": {"revision": 0, "changes": {"comment": "Faint"}},
        "evaluate": {"marks": marks()},
        "submit": {"marks": marks()},
        "skip": {"reason": "Blurred"},
    }
    for step, body in steps.items():
        yield script(f"reading:{step}", "working", **body)
        yield post(f"{TURN}{step}/", "working", **body)
    yield from (get("reading:history"), get("reading:history", "last page", page=10**6))
    yield Visit("PUT", f"{STUDY}example/", {"case": ids["example"], "marks": marks()})
    yield Visit("DELETE", f"{STUDY}example/")


def _results(ids: dict[str, Any]) -> Iterator[Visit]:
    readings = f"{STUDY}readings/"
    yield from (get(readings), get(readings, limit=1000), get(readings, case=ids["case"]))
    yield get(readings, after=ids["near_the_last_reading"])
    yield from (get(readings, mode="assisted"), get(readings, purpose="concordance"))
    yield from (get(readings, reader=ids["first"]), get(readings, round=ids["round_3"]))
    yield get(readings, "a reader with none", reader=ids["working"])
    yield get(readings, "a round with none", round=ids["round_4"])
    yield get(readings, "a mode that the round lacks", round=ids["round_1"], mode="assisted")
    yield get(readings, "a mode that the reader lacks", reader=ids["first"], mode="assisted")
    yield get(readings, "a blind round's, if assisted", round=ids["round_2"], mode="blind")
    consensus = f"{STUDY}consensus/"
    yield from (get(consensus), get(consensus, after=ids["near_the_last_case"]))
    yield get(consensus, basis="adjudicated")
    yield from map(post, ["analysis:report", f"{STUDY}report/"])
    rows = (f"{n // 3},{n % 3},{n // 3 + n * 7 % 5}\n" for n in range(90))
    ratings = ("ratings.csv", "".join(["case,reader,value\n", *rows]).encode())
    yield post("agreement/", table=ratings)
    yield Visit("POST", "analysis:agreement", {"table": ratings}, weight="heavy")
    yield from (post("learning:train", kind="quick"), post(f"{STUDY}models/train/"))
    yield from map(post, ["learning:cancel", "learning:make_current"])
    yield post(f"{STUDY}models/<number>/make-current/")


def _exchange(ids: dict[str, Any]) -> Iterator[Visit]:
    table = ("table.csv", TABLE.encode())
    yield from (post("exchange:import", labels=table), post(f"{STUDY}imports/", files=table))
    yield from (post(f"{UPLOAD}preview/"), post(f"{UPLOAD}store/"), Visit("DELETE", UPLOAD))
    work = {"case": ids["case"], "marks": marks()}
    yield post(f"{STUDY}imports/readings/", readings=[{**work, "reader": "Elsewhere"}])
    yield post(f"{STUDY}suggestions/", model="Elsewhere", suggestions=[work])
    yield from (post(route, format="xlsx") for route in ("exchange:export", f"{STUDY}exports/"))
    yield from map(post, ["exchange:release", f"{STUDY}releases/"])
    yield Visit("GET", "exchange:download", parts={"format": "landmarks"}, weight="whole study")
    yield Visit("GET", f"{STUDY}export/", {"format": "measurements"}, weight="whole study")
