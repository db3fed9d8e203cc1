"""Time importing, opening and listing cases, on a site that is started as a user starts it.

python -m benchmarks.importing FOLDER_OF_JPEGS
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.exchange import timed
from benchmarks.site import Client, Site

MANY_CASES = 100_000
FILL = f"""
study = Study.objects.get(slug="many")
Case.objects.bulk_create(
    Case(study=study, name=f"film-{{n:06}}", patient_key=str(n), width=1935, height=2400,
         pixel_digest=f"{{n:064}}", file_digest=f"{{n:064}}", jpeg_file="x" * 70,
         metadata={{"age": n % 90, "sex": "female" if n % 2 else "male", "modality": "DX"}})
    for n in range({MANY_CASES})
)
"""


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def upload(owner: Client, images: list[Path]) -> list[str]:
    """The pages of the new cases."""
    listing = json.dumps([{"path": image.name} for image in images])
    files = [("listing", listing.encode()), *(("files", image.read_bytes()) for image in images)]
    lines = owner.call("POST", "/studies/uploaded/cases/upload/", files=files).text.splitlines()
    return [json.loads(line)["url"] for line in lines[1:]]


def median_ms(owner: Client, paths: list[str]) -> str:
    times = [seconds(partial(owner.call, "GET", path)) for path in paths]
    return f"{1000 * statistics.median(times):.0f} ms"


def films(site: Site, owner: Client, images: list[Path]) -> None:
    for study, some in (("few", images[: len(images) // 10]), ("all", images)):
        print(f"import_images, {len(some)} films: {timed(site, 'import_images', study, *some)}")
    print(f"the same again: {timed(site, 'import_images', 'all', *images)}")

    pages, began = [], time.perf_counter()
    for start in range(0, min(100, len(images)), 10):
        pages += upload(owner, images[start : start + 10])
    print(f"upload of {len(pages)} films, a request at a time: {time.perf_counter() - began:.2f} s")
    tiles = [f"{page}tiles/1/0/0" for page in pages[:20]]
    print(f"thumbnail: {median_ms(owner, [f'{page}thumbnail' for page in pages[:20]])}")
    print(f"a film's first tile ever, which builds its pyramid: {median_ms(owner, tiles)}")
    print(f"a later tile: {median_ms(owner, tiles)}")


def listing(site: Site, owner: Client) -> None:
    site.python(FILL)
    page = "/studies/many/cases/"
    queries = {"first page": page, "last page": f"{page}?page=99999"}
    queries["filtered"] = f"{page}?show=burned_in"
    for text in ("film-0999", "sex=female"):
        found = owner.call("POST", f"{page}find/", data={"text": text}, allow_redirects=False)
        queries[f"search for {text}"] = found.headers["Location"]
    for name, path in queries.items():
        print(f"{MANY_CASES:,} cases, {name}: {median_ms(owner, [path] * 5)}")
    rows = (f"film-{n:06},{n // 2},train,{n % 40}\n" for n in range(MANY_CASES))
    table = {"table": ("cases.csv", "".join(["case,patient,split,weight\n", *rows]))}
    elapsed = seconds(partial(owner.call, "POST", f"{page}table/", files=table))
    assert site.query("SELECT count(*) FROM cases_case WHERE split = 'train'") == [(MANY_CASES,)]
    print(f"a case table of {MANY_CASES:,} rows: {elapsed:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    images = sorted(parser.parse_args().images.glob("*.jpg"))
    with TemporaryDirectory() as folder, Site(Path(folder)) as site:
        owner = site.first_account()
        for study in ("few", "all", "uploaded", "many"):
            site.command("create_study", study, "--protocol", "cephalometric")
        films(site, owner, images)
        listing(site, owner)


if __name__ == "__main__":
    main()
