"""Check that lib/, cli/, kernels/ and python/ use each other one way, as docs/architecture.md draws it.

Usage: layers.py BUILD

A file uses another if it includes it, or if its object in BUILD needs a symbol that the other's defines. A source and
the header of the same name count as one.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# What lies directly below each layer. A layer may also use whatever those may use.
BELOW: dict[str, tuple[str, ...]] = {
    "include": (),
    "kernels/common": ("include",),
    "lib/base": ("kernels/common",),
    "lib/plan": ("lib/base",),
    "kernels/cpu": ("kernels/common",),
    "kernels/cuda": ("lib/plan",),
    "lib/cpu": ("kernels/cpu", "lib/plan"),
    "lib/cuda": ("kernels/cuda",),
    "lib/format": ("lib/plan",),
    "lib/format/boxes": ("lib/format",),
    "lib/format/markers": ("lib/format/boxes",),
    "lib/format/packets": ("lib/format/markers",),
    # These two read across boxes and markers, and so stand above them.
    "lib/format/metadata_read": ("lib/format/markers",),
    "lib/format/pages": ("lib/format/markers",),
    "lib/schedule": ("lib/plan",),
    "lib/decode": ("lib/schedule", "lib/format/packets", "lib/format/metadata_read", "lib/format/pages"),
    "lib/encode": ("lib/decode",),
    "lib/api": ("lib/encode",),
    "lib/openjp2": ("include",),
    "cli/io": ("include",),
    "cli/metadata": ("cli/io",),
    "cli/image": ("cli/metadata",),
    "cli/support": ("cli/image",),
    "cli/run": ("cli/support",),
    "cli/commands": ("cli/run",),
    "cli/main": ("cli/commands",),
    "python/core": ("include",),
}
ALIASES = {"cli/command": "cli/support"}
# The one file above the back ends that names them.
EXCEPTIONS = {"lib/schedule/select_backend": ("lib/cpu", "lib/cuda")}


def unit_of(path: Path) -> str:
    return str(path.relative_to(ROOT).with_suffix(""))


def layer_of(unit: str) -> str:
    layers = [layer for layer in BELOW if f"{unit}/".startswith(f"{layer}/")]
    return ALIASES.get(unit) or max(layers, key=len, default="no layer")


def reach_of(layer: str) -> set[str]:
    return {layer}.union(*map(reach_of, BELOW.get(layer, ())))


def includes() -> set[tuple[str, str]]:
    uses = set()
    for folder in ("lib", "cli", "kernels", "python"):
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in (".c", ".h", ".cu", ".cuh"):
                for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
                    uses.add((unit_of(path), unit_of(ROOT / ("include" if name.startswith("dwt/") else "") / name)))
    return uses


def references(build: Path) -> set[tuple[str, str]]:
    definers: dict[str, str] = {}
    users: dict[str, set[str]] = defaultdict(set)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, output = (build / entry["file"]).resolve(), build / entry["output"]
        if not entry["output"].startswith(("lib/", "cli/")) or not output.exists():
            continue
        symbols = subprocess.run(["nm", "-gP", output], capture_output=True, text=True, check=True).stdout
        for name, kind, *_ in map(str.split, symbols.splitlines()):
            if kind == "U":
                users[name].add(unit_of(source))
            else:
                definers[name] = unit_of(source)
    if not definers:
        sys.exit(f"layers: {build} has not been built")
    # The command line and the OpenJPEG layer reach lib/api through include/.
    return {
        (user, definer)
        for name, definer in definers.items()
        for user in users[name]
        if not (user.startswith(("cli/", "lib/openjp2/")) and definer.startswith("lib/api/"))
    }


def main() -> int:
    faults = []
    graph: dict[str, set[str]] = defaultdict(set)
    for user, used in sorted(includes() | references(Path(sys.argv[1]).resolve())):
        if user == used:
            continue
        if not user.startswith("kernels/"):
            graph[user].add(used)
        if layer_of(used) not in reach_of(layer_of(user)).union(EXCEPTIONS.get(user, ())):
            faults.append(f"{user} uses {used}, but {layer_of(used)} is not below {layer_of(user)}")
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        faults.append("a circle: " + " -> ".join(reversed(error.args[1])))
    print(*faults, f"layers: {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
