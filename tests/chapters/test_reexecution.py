"""Running the real chapters again: alone, with other parameters, and on edited records."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import conventions
import nbformat
import pytest
import student

import svmbounds
from svmbounds.book.chapter import run_chapters
from svmbounds.book.parameters import declared
from svmbounds.experiments.store import read_record, write_record
from svmbounds.paths import book_root

pytestmark = pytest.mark.slow
FEW = {"datasets": ["wdbc"], "partitions": 2}


def shown(path):
    """The sentences, the figures and the tables of an executed notebook; the last two by name."""
    found = {"prose": ""}
    for output in conventions.outputs_of(path):
        description = output.get("metadata", {}).get("svmbounds", {})
        if description.get("kind") == "prose":
            found["prose"] += conventions.text_of(output)
        elif description.get("kind") == "figure":
            found[description["name"]] = hash("".join(output["data"]["image/png"]))
        elif description.get("kind") == "table":
            found[description["name"]] = description["rows"]
            found["prose"] += description["note"] or ""
    return found


def in_the_book(site, chapter):
    return site / "_sources/chapters" / f"{chapter}.ipynb"


def rerun(folder, chapter, **parameters):
    shutil.copy(book_root() / "chapters" / f"{chapter}.ipynb", folder / "out.ipynb")
    list(run_chapters({folder / "out.ipynb": parameters}))
    return shown(folder / "out.ipynb")


def test_a_downloaded_notebook_runs_alone_and_gives_the_same_results(site, tmp_path):
    shutil.copy(in_the_book(site, "risk-and-kl"), tmp_path / "download.ipynb")
    command = [sys.executable, "-m", "papermill", "download.ipynb", "out.ipynb", "-p", "seed", "0"]
    subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, check=True, timeout=600)
    assert shown(tmp_path / "out.ipynb") == shown(in_the_book(site, "risk-and-kl"))


def test_a_notebook_of_solutions_runs_alone(site, tmp_path):
    shutil.copy(book_root() / "solutions/risk-and-kl.ipynb", tmp_path / "download.ipynb")
    command = [sys.executable, "-m", "papermill", "download.ipynb", "out.ipynb"]
    subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, check=True, timeout=600)
    assert shown(tmp_path / "out.ipynb") == shown(site / "_sources/solutions/risk-and-kl.ipynb")


def test_it_takes_other_parameters_and_a_students_edits(tmp_path, chapter, notebook):
    changed = student.other_parameters(chapter)
    assert any(value != declared(notebook)[name] for name, value in changed.items())
    assert student.study(chapter, changed, tmp_path) == []


def test_the_tables_follow_the_data_sets_the_partitions_and_the_settings(tmp_path):
    name = "tighter-bounds-tables"
    few = rerun(tmp_path, name, **FEW)
    again = rerun(tmp_path, name, **FEW, recompute=True)
    other = rerun(tmp_path, name, **FEW, delta=0.2, Cs=[1.0, 10.0], widths=[1.0])

    assert "Wdbc" in str(few["tab-nips-2"]) and "Image" not in str(few["tab-nips-2"])
    assert "Stored rows (2 partitions)" in few["prose"]
    assert "Computed live" in again["prose"] and "Computed live" in other["prose"]
    assert again["tab-nips-2"] == few["tab-nips-2"] != other["tab-nips-2"]


def edit_a_digit(path):
    path.write_bytes(path.read_bytes().replace(b",0.1", b",0.0", 1))


def forge_with_a_right_checksum(path):
    record = read_record(path)
    record.rows["bound"] -= 0.01
    write_record(path, record)


@pytest.mark.parametrize(
    ("tamper", "message"),
    [(edit_a_digit, "does not match its checksum"), (forge_with_a_right_checksum, "other values")],
)
def test_a_tampered_record_fails_the_build(tmp_path, tamper, message):
    # The library reads the records beside it, so it is copied into a book of one plain page.
    shutil.copytree(Path(svmbounds.__file__).parent, tmp_path / "lib/svmbounds")
    for folder in ["data", "_static", "chapters/experiments"]:
        shutil.copytree(book_root() / folder, tmp_path / folder)
    for file in ["_config.yml", "chapters/references.bib", "pyproject.toml", "LICENSE"]:
        shutil.copy(book_root() / file, tmp_path / file)
    for folder in ["docs", "solutions"]:
        (tmp_path / folder).mkdir()
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: chapters/index\n")
    cells = [
        nbformat.v4.new_markdown_cell("# A page"),
        nbformat.v4.new_code_cell("seed = 0", metadata={"tags": ["parameters"]}),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "chapters/index.ipynb")
    tamper(tmp_path / "data/results/nips2006/wdbc.csv")

    build = subprocess.run(
        [
            sys.executable,
            "-c",
            "import svmbounds.cli as cli; raise SystemExit(cli.main(['build']))",
        ],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path / "lib")},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert build.returncode == 1
    assert message in build.stderr
    assert not (tmp_path / "_build/html").exists()
