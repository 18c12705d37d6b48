"""The whole review of a five-scale inventory by three variables, beside that of one scale by one variable.

Needs the file: `bfi` of the R package psychTools, saved as CSV. Its licence keeps it out of the project.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from processes import ITEMDIF, cost_of

BFI = Path(__file__).resolve().parents[2] / "shared" / "data" / "bfi.csv"
WHOLE = [
    *("--group", "gender", "--group", "education", "--covariate", "age", "--reverse", "A1,C4,C5,E1,E2,O2,O5"),
    *(word for scale in "ACENO" for word in ("--scale", f"{scale}={scale}1:{scale}5")),
]
ONE = ["--group", "gender", "--scale", "C=C1:C5", "--reverse", "C4,C5"]
RUNS = 3


def measure(path: Path = BFI) -> str:
    """A Markdown section."""
    title = "## Many scales and variables in one run\n\n"
    if not path.exists():
        return f"{title}Not measured: the bfi file is absent.\n"
    whole, one = [], []
    with tempfile.TemporaryDirectory() as out:
        for _ in range(RUNS):
            whole.append(cost_of(*ITEMDIF, "analyze", path, *WHOLE, "--out", out).cpu_seconds)
            one.append(cost_of(*ITEMDIF, "analyze", path, *ONE, "--out", out).cpu_seconds)
    return (
        f"{title}bfi: 2,800 people and five scales of five ratings. CPU seconds of `itemdif analyze` on one thread, "
        f"start-up and report included, the median of {RUNS} alternating runs.\n\n"
        "| Review | CPU time |\n|---|--:|\n"
        f"| One scale by gender | {median(one):.1f} s |\n"
        f"| Five scales by gender, education and age | {median(whole):.1f} s |\n\n"
        f"The 15 reviews in one run take {median(whole) / median(one):.1f} times as long as one.\n"
    )


if __name__ == "__main__":
    print(measure(*map(Path, sys.argv[1:])))
