"""Run the workloads on Label Studio and then on Fiducial, and print them beside the targets.

    python -m benchmarks.compare --executable PATH_TO_label-studio --images DIR --out FOLDER

FOLDER gets each side's figures. The exit status is 1 if a workload failed or a target is missed.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks.label_studio import WORKLOADS
from benchmarks.runner import STARTUP

AFTER_SUGGESTION = "idle_rss_after_suggestion"
# How many times better Fiducial should be.
TARGETS = {
    "first_start": 5,
    "restart": 1,
    "idle_rss": 1,
    AFTER_SUGGESTION: 1,
    "upload_100": 2,
    "list_10k": 3,
    "next_and_save_1.rate": 3,
    "next_and_save_16.rate": 10,
    "next_and_save_16.p95": 10,
}


def main() -> int:
    parser = argparse.ArgumentParser(epilog=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--executable", required=True, help="the label-studio command")
    parser.add_argument("--images", required=True, metavar="DIR")
    parser.add_argument("--out", required=True, type=Path, metavar="FOLDER")
    parser.add_argument("--only", default=",".join([*STARTUP, *WORKLOADS, AFTER_SUGGESTION]))
    args = parser.parse_args()
    sides = {
        "label_studio": [
            *("--executable", args.executable),
            *("--only", args.only.replace(AFTER_SUGGESTION, "idle_rss")),
        ],
        "workloads": ["--only", args.only],
    }
    failed, figures = False, []
    for module, options in sides.items():
        out = args.out / f"{module}.json"
        out.unlink(missing_ok=True)
        command = [sys.executable, "-m", f"benchmarks.{module}", *options]
        command += ["--images", args.images, "--json", str(out)]
        failed |= subprocess.call(command, stdout=sys.stderr) != 0
        figures.append(json.loads(out.read_text()) if out.exists() else {})

    peer, own = figures
    print("| figure | Label Studio | Fiducial | times better | target |\n" + "| --- " * 5 + "|")
    for name, figure in own.items():
        ours, unit = figure["value"], figure["unit"]
        theirs = peer.get("idle_rss" if name == AFTER_SUGGESTION else name, {}).get("value")
        ratio = ours and theirs and (ours / theirs if unit == "saves/s" else theirs / ours)
        if name.endswith(".errors"):
            target, met = "none", ours == 0
        else:
            target = f"{TARGETS[name]}×" if name in TARGETS else ""
            met = (ratio or 0) >= TARGETS.get(name, 0)
        failed |= not met
        cells = [f"{name} ({unit})", theirs, ours, f"{ratio:.1f}" if ratio else ""]
        print("|", " | ".join(map(str, [*cells, target if met else f"{target}, missed"])), "|")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
