"""What `benchmarks.label_studio` and `benchmarks.workloads` do alike, so that it is timed alike."""

import json
import math
import sys
import time
from argparse import ArgumentParser, Namespace, RawTextHelpFormatter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

import requests

Figures = dict[str, tuple[float | None, str]]
T = TypeVar("T")

STARTUP = ("first_start", "restart", "idle_rss")
SAVING_SECONDS = 15


class Server(Protocol):
    log: Path

    def start(self) -> float: ...
    def stop(self) -> None: ...
    def megabytes(self) -> float: ...


def timed(action: Callable[[], T]) -> tuple[float, T]:
    began = time.perf_counter()
    result = action()
    return time.perf_counter() - began, result


def expect(what: str, found: int, wanted: int) -> None:
    if found != wanted:
        raise RuntimeError(f"{found} {what}, expected {wanted}")


def keep_saving(
    once: Callable[[T], object],
    readers: Sequence[T],
    cases: int,
    drain: Callable[[], object] = lambda: None,
) -> tuple[Figures, int]:
    """Have all readers save without pause. Gives the figures, and the number of saves."""
    saved: list[float] = []
    failed: list[str] = []

    def loop(reader: T) -> None:
        while time.perf_counter() - began < SAVING_SECONDS:
            if len(saved) + len(failed) >= cases - len(readers):
                return
            try:
                saved.append(1000 * timed(partial(once, reader))[0])
            except requests.RequestException as error:
                failed.append(f"{error} {getattr(error.response, 'text', '')[:200]}")

    began = time.perf_counter()
    with ThreadPoolExecutor(len(readers)) as pool:
        list(pool.map(loop, readers))
    drain()
    figures: Figures = {"rate": (len(saved) / (time.perf_counter() - began), "saves/s")}
    for rank in (50, 95):
        index = math.ceil(len(saved) * rank / 100) - 1
        figures[f"p{rank}"] = (sorted(saved)[index] if saved else None, "ms")
    if failed:
        print(f"  first error: {failed[0]}", file=sys.stderr)
    return {**figures, "errors": (len(failed), "count")}, len(saved)


def argument_parser(description: str | None, usual: Sequence[str]) -> ArgumentParser:
    parser = ArgumentParser(epilog=description, formatter_class=RawTextHelpFormatter)
    parser.add_argument("--images", required=True, type=Path, metavar="DIR")
    parser.add_argument("--json", required=True, type=Path, metavar="OUT")
    parser.add_argument("--only", default=",".join([*STARTUP, *usual]), metavar="NAME,...")
    return parser


def run(
    parser: ArgumentParser,
    options: Namespace,
    server: Server,
    sign_up: Callable[[], T],
    workloads: Mapping[str, Callable[[T, list[Path]], Figures]],
) -> int:
    """Print and write the chosen workloads' figures. The exit status is 1 if one of them failed."""
    chosen, known = options.only.split(","), [*STARTUP, *workloads]
    jpegs = sorted(p for p in options.images.glob("*") if p.suffix.lower() in {".jpg", ".jpeg"})
    if not jpegs:
        parser.error(f"no JPEGs in {options.images}")
    if unknown := [name for name in chosen if name not in known]:
        parser.error(f"unknown workload {unknown[0]!r}; choose from {', '.join(known)}")
    failed = False
    try:
        figures, owner = _start(server, chosen), sign_up()
        for name in filter(chosen.__contains__, workloads):
            print(f"{name} ...", file=sys.stderr)
            try:
                for part, figure in workloads[name](owner, (jpegs * 100)[:100]).items():
                    figures[f"{name}.{part}" if part else name] = figure
            except Exception as error:  # Keep the other workloads' figures.
                log = server.log.read_text(errors="replace")[-2000:]
                print(f"{name} failed: {error!r}\n{log}", file=sys.stderr)
                failed = True
    finally:
        server.stop()
    _write(figures, options.json)
    return int(failed)


def _start(server: Server, chosen: list[str]) -> Figures:
    figures: Figures = {"first_start": (server.start(), "s")}
    if {"restart", "idle_rss"} & set(chosen):
        server.stop()
        figures["restart"] = (server.start(), "s")
        time.sleep(3)
        figures["idle_rss"] = (server.megabytes(), "MB")
    return {name: figure for name, figure in figures.items() if name in chosen}


def _write(figures: Figures, file: Path) -> None:
    report = {}
    for name, (value, unit) in figures.items():
        report[name] = {"value": value and round(value, 2), "unit": unit}
        print(f"{name:<26}{report[name]['value']!s:>12} {unit}")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(report, indent=2) + "\n")
