"""Stock JupyterLab on loopback, and what a reader would see wrong in a notebook there."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import conventions
import psutil
from playwright.sync_api import TimeoutError, expect

PATIENCE = 300  # seconds
TYPESET = 30  # seconds for a chapter's formulas, which usually take one
# Every cell is drawn at once, not as it scrolls into view. No other setting affects the rendering.
SETTINGS = {
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
RENDERED = ".jp-NotebookPanel :is(.jp-RenderedMarkdown, .jp-RenderedHTML)"
PROSE = f"""[...document.querySelectorAll("{RENDERED}")].map(original => {{
    const copy = original.cloneNode(true);
    copy.querySelectorAll("pre, code, mjx-container, .mathjax_ignore").forEach(e => e.remove());
    return copy.textContent;
}}).join("\\n")"""
RAW = r"/(\$|\\[a-zA-Z(]|\*\*|\]\(|\{[a-z]+(:[a-z]+)?\}|<\/?[a-z]+[ >]|:::|\| *:?--).{0,40}/g"


@contextlib.contextmanager
def serve(folder):
    with tempfile.TemporaryDirectory() as scratch:
        for name, values in SETTINGS.items():
            file = Path(scratch, "settings", f"{name}.jupyterlab-settings")
            file.parent.mkdir(parents=True)
            file.write_text(json.dumps(values))
        folders = ["CONFIG", "DATA", "RUNTIME"]
        environment = {**os.environ, **{f"JUPYTER_{name}_DIR": scratch for name in folders}}
        environment["JUPYTERLAB_SETTINGS_DIR"] = f"{scratch}/settings"
        environment["JUPYTERLAB_WORKSPACES_DIR"] = f"{scratch}/workspaces"
        environment["JUPYTER_TOKEN"] = token = secrets.token_hex()
        command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1"]
        command += ["--allow-root", "--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
        command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
        server = psutil.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
        try:
            yield folder, address_of(server, Path(scratch)), token
        finally:
            # JupyterLab can ignore a polite signal, and its kernels would outlive it.
            family = [server, *server.children(recursive=True)] if server.is_running() else []
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            server.wait(PATIENCE)


def address_of(server, runtime):
    deadline = time.monotonic() + PATIENCE
    while not any(runtime.glob("jpserver*.json")):
        assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
        time.sleep(0.2)
    time.sleep(0.5)  # the file is written just before the server listens
    (information,) = runtime.glob("jpserver*.json")
    return json.loads(information.read_text())["url"]


def open_notebook(page, address, path):
    """Returns once every Markdown cell and every output of the file is on the screen."""
    folder, url, token = address
    cells = conventions.cells_of(folder / path)
    counts = {
        ".jp-MarkdownCell .jp-RenderedMarkdown": sum(c["cell_type"] == "markdown" for c in cells),
        ".jp-OutputArea-output": len(conventions.outputs_of(folder / path)),
    }
    page.goto(f"{url}doc/tree/{path}?token={token}&reset")
    for part, count in counts.items():
        drawn = page.locator(f".jp-NotebookPanel {part}:not(:empty)")
        expect(drawn).to_have_count(count, timeout=1000 * PATIENCE)


def faults(page):
    raw_markup = f"(({PROSE}).match({RAW}) ?? [])"
    # A formula is raw until its turn to be typeset. What is raw after a long wait is a fault.
    with contextlib.suppress(TimeoutError):
        page.wait_for_function(f"() => !{raw_markup}.length", polling=100, timeout=1000 * TYPESET)
    mistyped = page.locator("mjx-merror, [mathcolor=red]").all_text_contents()
    return page.evaluate(f"() => {raw_markup}") + mistyped
