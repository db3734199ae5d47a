"""Starts a real Jupyter kernel, and runs cells in it as a notebook does. test_api.py runs this."""

import html
import os
import sys
import tempfile
from pathlib import Path

from jupyter_client import KernelManager

PATIENCE = 100
FAILING_CELL = """
session = rocprofpy.profile("SQ_WAVES").start()
with rocprofpy.range("cell"):
    step(blocks)
session.stop()
session.result
"""


def run(client, cell):
    """What the cell shows, by its type, or the name of its exception."""
    messages = []
    reply = client.execute_interactive(cell, timeout=PATIENCE, output_hook=messages.append)["content"]
    shown = [own["content"]["data"] for own in messages if own["msg_type"] == "execute_result"]
    return reply.get("ename") or (shown[0] if shown else None)


def check(client):
    assert run(client, "import rocprofpy; rocprofpy.enable(); from saxpy import step") is None
    assert run(client, FAILING_CELL) == "NameError"
    run(client, "blocks = 2")
    shown = run(client, FAILING_CELL)
    assert shown["text/plain"].startswith("1 dispatch of 1 kernel on "), shown
    assert shown["text/html"].startswith("<iframe ")
    page = html.unescape(shown["text/html"].partition('srcdoc="')[2].partition('"')[0])
    assert page.startswith("<!DOCTYPE html>")
    assert "saxpy" in page
    assert run(client, 'session.result.dispatches["range_path"].item()')["text/plain"] == "'cell'"
    assert run(client, "found = rocprofpy.sweep(step, [16, 1], repeats=1); found")["text/html"].startswith(
        "<svg "
    )
    assert "saxpy" in run(client, "rocprofpy.diff(*found.results)")["text/markdown"]


with tempfile.TemporaryDirectory() as folder:
    os.environ |= dict.fromkeys(["IPYTHONDIR", "JUPYTER_DATA_DIR"], folder)
    manager = KernelManager(
        transport="ipc", ip=f"{folder}/socket", connection_file=str(Path(folder, "kernel.json"))
    )
    manager.start_kernel(stdout=sys.stderr)
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(PATIENCE)
        check(client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel()
print("correct")
