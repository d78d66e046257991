"""The figures of dwt-bench, which times the libraries through their APIs."""

import re
import subprocess

from figures import Figure, Results


def list_cases(command: list[str], only: str) -> list[str]:
    listed = subprocess.run([*command, "--list", "--only", only], stdout=subprocess.PIPE, text=True, check=True)
    return listed.stdout.splitlines()


def run_cases(command: list[str], cases: list[str], results: Results) -> list[str]:
    """Keeps each figure as it is printed. If the program fails, returns the cases that got none."""
    only = "|".join(re.sub(r"([^\w /,-])", r"\\\1", case) for case in cases)
    left = dict.fromkeys(cases)
    with subprocess.Popen([*command, "--only", f"^({only})$"], stdout=subprocess.PIPE, text=True) as program:
        assert program.stdout
        try:
            for line in program.stdout:
                match line.rstrip("\n").split("\t"):
                    case ["machine", _, name, description]:
                        results.machine[name] = description
                    case [case, codec, measure, value, *spread]:
                        results.add(Figure(case, codec, measure, float(value), float(spread[0]) if spread else None))
                        left.pop(case, None)
            program.wait()
        finally:
            program.kill()
    if program.returncode == 0:
        return []
    where = cases[0] if len(cases) == 1 else f"{len(cases)} cases"
    results.note(f"dwt-bench ended with status {program.returncode} ({where})", is_ours="--peer" not in command)
    return list(left)


def time_api(command: list[str], cases: list[str], results: Results) -> None:
    """After a failure each case that is left gets a process of its own, so that only the bad one is lost."""
    for case in run_cases(command, cases, results) if cases else []:
        if len(cases) > 1:
            run_cases(command, [case], results)
