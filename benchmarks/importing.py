"""Time importing and opening cases, on a site that is started as a user starts it.

python -m benchmarks.importing FOLDER_OF_JPEGS
"""

import argparse
import json
import statistics
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import runner
from benchmarks.exchange import timed
from benchmarks.site import Client, Site


def upload(owner: Client, images: list[Path]) -> list[str]:
    """The pages of the new cases."""
    listing = json.dumps([{"path": image.name} for image in images])
    files = [("listing", listing.encode()), *(("files", image.read_bytes()) for image in images)]
    lines = owner.call("POST", "/studies/uploaded/cases/upload/", files=files).text.splitlines()
    return [json.loads(line)["url"] for line in lines[1:]]


def median_ms(owner: Client, paths: list[str]) -> str:
    times = [runner.timed(partial(owner.call, "GET", path))[0] for path in paths]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    images = sorted(parser.parse_args().images.glob("*.jpg"))
    with TemporaryDirectory() as folder, Site(Path(folder)) as site:
        owner = site.first_account()
        for study in ("few", "all", "uploaded"):
            site.command("create_study", study, "--protocol", "cephalometric")
        films(site, owner, images)


if __name__ == "__main__":
    main()
