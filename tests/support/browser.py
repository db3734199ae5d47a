"""Uses the page of a report in Chromium, as a person would."""

import json
import os
import shutil
import subprocess

from lxml import html

from support.rocm import require

OPTIONS = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync
    --disable-component-update --allow-file-access-from-files --dump-dom
"""
DRIVER = """<!DOCTYPE html>
<iframe src="report_results.html" width="1400" height="900"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = (query) => [...page.querySelectorAll(query)], seen = {};
  SCRIPT
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


def run_in_browser(folder, script):
    """Runs a script beside the folder's report_results.html, and returns what it has put into `seen`."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    require(browser, "Chromium")
    (folder / "driver.html").write_text(DRIVER.replace("SCRIPT", script))
    options = [
        *OPTIONS.split(),
        f"--user-data-dir={folder / 'browser'}",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    dom = subprocess.run(
        [browser, *options, (folder / "driver.html").as_uri()], capture_output=True, text=True, timeout=120
    )
    return json.loads(html.fromstring(dom.stdout).findtext(".//pre"))
