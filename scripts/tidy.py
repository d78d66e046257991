"""Run clang-tidy once on each source of a build folder, with clang's static analyser on all but the tests.

Usage: tidy.py BUILD [PART OF A PATH...]

Many sources are compiled several times. The last way is taken, which is the widest instruction set or the stand-in for
CUDA; that is also how .cu files are read.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# A third of the analyser's usual steps for each function, which halves the time: a codec's loops use up any budget.
BUDGET = [f"--extra-arg={word}" for word in ("-Xclang", "-analyzer-config", "-Xclang", "max-nodes=75000")]


def main() -> int:
    root = Path(__file__).resolve().parent.parent
    entries = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    by_source = {(Path(entry["directory"]) / entry["file"]).resolve(): entry for entry in entries}
    wanted = [source for source in by_source if any(part in str(source) for part in sys.argv[2:] or [""])]

    with tempfile.TemporaryDirectory() as database:
        (Path(database) / "compile_commands.json").write_text(json.dumps(list(by_source.values())))

        def complaints(source: Path) -> str:
            command = ["clang-tidy-14", "--quiet", f"--config-file={root / '.clang-tidy'}", "-p", database, str(source)]
            command += ["--checks=-clang-analyzer-*"] if source.is_relative_to(root / "tests") else BUDGET
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            return (result.stdout or result.stderr) if result.returncode else ""

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            found = [text for text in pool.map(complaints, wanted) if text]
    print(*found, f"clang-tidy: {len(found)} of {len(wanted)} sources have findings", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
