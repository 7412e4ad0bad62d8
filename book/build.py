"""Build the site into book/_build/html.

The chapters are staged as notebooks, so that each page downloads as one, and the students' copies are derived.
LEXNB_RESULTS names the results folder for the paper's tables. LEXNB_REPOSITORY is the address that a downloaded
notebook installs lexnb from; without it, that is the wheel which comes with the students' notebooks.
"""

import os
import shutil
import subprocess
import sys
from copy import deepcopy
from pathlib import Path
from typing import Any

import jupytext
import nbformat

BOOK = Path(__file__).resolve().parent
INSTALL = """import importlib.util

if importlib.util.find_spec("lexnb") is None:  # as in Colab{hint}
    %pip install --quiet {source}"""


def without_solutions(notebook: Any) -> Any:
    students = deepcopy(notebook)
    for cell in students.cells:
        if "solution" in cell.metadata.get("tags", []):
            cell.source = "# Your answer"
        cell.metadata.pop("tags", None)
    return students


def stage(source: Path) -> None:
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(
        BOOK,
        source,
        ignore=shutil.ignore_patterns(
            "_build", "results", "published", "__pycache__"
        ),
    )
    (source / "build.py").unlink()
    students = source / "students"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", students],
        cwd=BOOK.parent,
        check=True,
    )
    if address := os.environ.get("LEXNB_REPOSITORY"):
        install = INSTALL.format(hint="", source=f"git+{address}")
    else:
        hint = ": first upload the wheel from the page for instructors"
        install = INSTALL.format(
            hint=hint, source=next(students.glob("*.whl")).name
        )
    for path in source.glob("*.py"):
        notebook = jupytext.read(path, fmt="py:percent")
        notebook.metadata = {
            "kernelspec": {
                "name": "python3",
                "display_name": "Python 3",
                "language": "python",
            }
        }
        notebook.cells.insert(
            1,
            nbformat.v4.new_code_cell(install, metadata={"tags": ["remove-cell"]}),
        )
        solutions = [
            cell
            for cell in notebook.cells
            if "solution" in cell.metadata.get("tags", [])
        ]
        if solutions:
            nbformat.write(
                without_solutions(notebook), students / f"{path.stem}.ipynb"
            )
        for cell in solutions:
            cell.metadata.tags.append("hide-cell")
            cell.metadata["mystnb"] = {
                "code_prompt_show": "Show the solution",
                "code_prompt_hide": "Hide the solution",
            }
        nbformat.write(notebook, path.with_suffix(".ipynb"))
        path.unlink()
    shutil.make_archive(str(students), "zip", students)


def build(out: Path) -> int:
    env = os.environ | {
        "PATH": os.pathsep.join(
            [str(Path(sys.executable).parent), os.environ["PATH"]]
        )
    }
    if results := env.get("LEXNB_RESULTS"):
        if not Path(results).expanduser().is_dir():
            sys.exit(f"LEXNB_RESULTS is {results}, which is not a folder.")
        env["LEXNB_RESULTS"] = str(Path(results).expanduser().resolve())
    shutil.rmtree(out / "_build", ignore_errors=True)
    stage(source := out / "_build" / "source")
    # A profile of our own keeps the user's IPython settings out of the pages, and each kernel's notices out of the log.
    (profile := out / "_build" / "ipython" / "profile_default").mkdir(parents=True)
    (profile / "ipython_kernel_config.py").write_text(
        'c.IPKernelApp.log_level = "ERROR"', encoding="utf-8"
    )
    env["IPYTHONDIR"] = str(profile.parent)
    command = [
        sys.executable,
        "-c",
        "from jupyter_book.cli.main import main; main()",
        "build",
        str(source),
    ]
    return subprocess.run(
        [*command, "--path-output", str(out), "-W", "-n", "--keep-going", "-q"],
        env=env,
    ).returncode


if __name__ == "__main__":
    sys.exit(build(Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else BOOK))
