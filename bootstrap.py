"""Sets up .venv with the pinned versions, once, and then runs a command in it. It needs only Python.

python3 bootstrap.py run [OPTIONS]     `itemdif run`, and likewise any other itemdif command
python3 bootstrap.py test [OPTIONS]    pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts" if os.name == "nt" else "bin") / "python"


def set_up():
    # An editable install points at this folder, so a moved checkout needs a new one.
    wanted = b"\n".join([bytes(ROOT), *((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))])
    installed = VENV / "installed"
    if installed.exists() and installed.read_bytes() == wanted:
        return
    print(f"Installing itemdif in {VENV}", flush=True)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--constraint", "constraints.txt", "--editable", ".[test]"], cwd=ROOT):
        sys.exit("The installation failed. Mend what pip reports above, and run this command again.")
    installed.write_bytes(wanted)


def main(words):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"itemdif needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if not words:
        sys.exit(__doc__)
    set_up()
    if words[0] == "test":
        os.chdir(ROOT)
    command = [PYTHON, "-m", *(["pytest", *words[1:]] if words[0] == "test" else ["itemdif.cli", *words])]
    os.environ["PATH"] = os.pathsep.join([str(PYTHON.parent), os.environ.get("PATH", "")])
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main(sys.argv[1:])
