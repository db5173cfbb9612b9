"""Running chapters under papermill, each in a Jupyter kernel of its own."""

import os
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import joblib
import nbformat
import papermill
import psutil
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop
from traitlets.config import Config

_ENVIRONMENT = {
    # Chapters run side by side, so each keeps to one core.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONUTF8": "1",
    "PYTHONSAFEPATH": "1",  # a reader's own random.py must not replace Python's
    "TQDM_DISABLE": "1",  # progress does not belong on a page
}


class _QuietKernel(AsyncKernelManager):
    """Starts this interpreter, on one core, with nothing written to the terminal."""

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        # With no folder to search, "python3" cannot be another environment's kernel.
        self.kernel_spec_manager.kernel_dirs = []
        environment = os.environ | _ENVIRONMENT
        environment.pop("MPLBACKEND", None)  # the kernel chooses its own
        await super().start_kernel(env=environment, stdout=DEVNULL, stderr=DEVNULL, **options)


def run_chapters(chapters: Mapping[Path, Mapping[str, Any]]) -> Iterator[str]:
    """Run each notebook with its parameters, and add the outputs to it and to its solutions.

    They run on this interpreter, in the current folder, on every core. Yields each chapter's name
    and time as it ends. A failing cell raises ``ValueError``.
    """
    pool = ThreadPoolExecutor(joblib.cpu_count())
    try:
        for finished in as_completed([pool.submit(_run, *run) for run in chapters.items()]):
            yield finished.result()
    except KeyboardInterrupt:
        pool.shutdown(wait=False, cancel_futures=True)
        for kernel in psutil.Process().children():  # Jupyter shields them from Ctrl-C
            kernel.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def execute(name: str, cells: list[Any], parameters: Mapping[str, Any]) -> nbformat.NotebookNode:
    """A notebook of these cells, as papermill runs it, without papermill's dates and timings."""
    with tempfile.TemporaryDirectory() as scratch, closing(ensure_event_loop()):
        connection = {"connection_file": f"{scratch}/kernel.json"}
        # A port is chosen before the kernel opens it, and may be taken meanwhile. A socket in a
        # private folder cannot be, but Windows has none.
        if os.name != "nt":
            connection |= {"transport": "ipc", "ip": f"{scratch}/k"}
        try:
            notebook = papermill.execute_notebook(
                nbformat.v4.new_notebook(cells=cells),
                None,
                parameters,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                kernel_manager_class=_QuietKernel,
                config=Config(KernelManager=connection),
                record_timing=False,
                coalesce_streams=True,
            )
        except papermill.PapermillExecutionError as error:
            raise ValueError(f"chapter {name} failed in {_cause(error)}") from None
        except RuntimeError as error:  # the kernel died
            raise ValueError(f"chapter {name} failed: {error}") from None
    for cell in notebook.cells:
        del cell.metadata["papermill"]
    return notebook


def answer_cells(solutions: nbformat.NotebookNode) -> list[Any]:
    """The cells that solve the exercises, renamed so that they can follow their chapter's."""
    answers = [cell for cell in solutions.cells if "solution" in cell.metadata.get("tags", [])]
    for answer in answers:
        answer.id = f"solution-{answer.id}"
    return answers


def _run(path: Path, parameters: Mapping[str, Any]) -> str:
    start = time.perf_counter()
    chapter = nbformat.read(path, as_version=4)
    solutions_path = path.parents[1] / "solutions" / path.name
    solutions = nbformat.v4.new_notebook()
    if solutions_path.exists():
        solutions = nbformat.read(solutions_path, as_version=4)
    # The solutions follow in the same kernel, so that the chapter runs only once.
    answers = answer_cells(solutions)
    executed = execute(path.stem, chapter.cells + answers, parameters)
    for answer in reversed(answers):
        answer.update(executed.cells.pop())
    chapter.cells = executed.cells
    for notebook, target in (chapter, path), (solutions, solutions_path):
        if notebook.cells:
            notebook.metadata.language_info = executed.metadata.language_info
            nbformat.write(notebook, target)
    return f"{path.stem} ({time.perf_counter() - start:.0f} s)"


def _cause(error: papermill.PapermillExecutionError) -> str:
    cause = f"code cell {error.exec_count}: {error.ename}: {error.evalue}"
    if error.ename in ("ValueError", "MemoryError"):  # these explain themselves
        return cause
    return without_colours("\n".join([cause, *error.traceback]))


def without_colours(log: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", log)
