"""Run a chapter under papermill, and treat it as a student would. Prints its words and faults.

python tests/chapters/student.py NAME [--other] [--out FOLDER]
"""

import argparse
import base64
import contextlib
import itertools
import json
import re
import sys
import tempfile
from pathlib import Path

import conventions
import nbformat
import yaml

from svmbounds.book.chapter import answer_cells, execute
from svmbounds.paths import book_root

HERE = Path(__file__).resolve().parent
WATCH = f"__import__('sys').path.append({str(HERE)!r}); __import__('probe').watch()"
REPORT = "__import__('probe').report({})"


def said(cell):
    texts = map(conventions.text_of, cell.get("outputs", []))
    texts = [re.sub("</?small>", "", text) for text in texts]
    return [text for text in texts if text and not text.startswith("````python")]


def faults_of_verdicts(cell, verdict):
    verdicts = [text for text in said(cell) if text.startswith("**Check:**")]
    if len(verdicts) < cell.source.count("check_answer(") or any(
        not text.startswith(f"**Check:** {verdict}") for text in verdicts
    ):
        yield f"expected {verdict!r} from {cell.source[:60]!r}, which says {said(cell)}"


def faults(path, changed, out):
    chapter = nbformat.read(path, as_version=4)
    solutions = nbformat.v4.new_notebook()
    if conventions.solutions_of(path).is_file():
        solutions = nbformat.read(conventions.solutions_of(path), as_version=4)
    answers = answer_cells(solutions)
    taught = itertools.takewhile(lambda cell: "## Exercises" not in cell.source, chapter.cells)
    # papermill adds a cell if there are parameters to set.
    count = sum(cell.cell_type == "code" for cell in taught) + bool(changed)
    watch, report = map(nbformat.v4.new_code_cell, [WATCH, REPORT.format(count)])
    try:
        _, *cells = execute(path.stem, [watch, *chapter.cells, report, *answers], changed).cells
    except ValueError as error:
        yield str(error)
        return
    for answer in reversed(answers):
        answer.update(cells.pop())
    yield from json.loads(cells.pop().outputs[-1].text)
    chapter.cells = cells
    nbformat.write(chapter, out / "chapters" / path.name)
    nbformat.write(solutions, out / "solutions" / path.name)
    yield from conventions.faults_of_run(out / "chapters" / path.name, changed)
    for cell in cells + answers:
        for text in said(cell):
            print(text)
        if "exercise" in conventions.tags_of(cell):
            yield from faults_of_verdicts(cell, "not yet")
        if "solution" in conventions.tags_of(cell):
            yield from faults_of_verdicts(cell, "right")


def study(name, changed, out):
    """Every fault of a chapter, when run in the folder ``out`` with the ``changed`` parameters."""
    path = book_root() / "chapters" / f"{name}.ipynb"
    for folder in ["chapters", "solutions"]:
        (out / folder).mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(out):
        found = [*conventions.faults_of_source(path), *faults(path, changed, out)]
    if name != "index":
        found += conventions.faults_of_homework(path)
    return found


def other_parameters(name):
    return yaml.safe_load((HERE / "other_parameters" / f"{name}.yaml").read_bytes())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--other", action="store_true", help="use other_parameters/NAME.yaml")
    parser.add_argument("--out", type=Path, help="a folder for the notebooks and the figures")
    arguments = parser.parse_args()
    changed = other_parameters(arguments.name) if arguments.other else {}
    out = (arguments.out or Path(tempfile.mkdtemp(prefix="student-"))).resolve()
    found = study(arguments.name, changed, out)
    for notebook in out.glob(f"*/{arguments.name}.ipynb"):
        for output in conventions.outputs_of(notebook):
            if picture := output.get("data", {}).get("image/png"):
                name = output["metadata"]["svmbounds"]["name"]
                (out / f"{name}.png").write_bytes(base64.b64decode("".join(picture)))
    print(f"\nThe notebooks and the figures are in {out}. Faults: {len(found)}", flush=True)
    sys.exit("\n".join(f"FAULT: {fault}" for fault in found) or None)


if __name__ == "__main__":
    main()
