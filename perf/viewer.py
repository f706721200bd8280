"""How long a run's report takes to open in Chromium: `python perf/viewer.py RUN`."""

import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright


def main(run: Path) -> None:
    report = run.absolute() / "report.html"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for place in ("overview", "cases", "case/0"):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(f"{report.as_uri()}#{place}", wait_until="domcontentloaded")
            page.locator("main table").first.wait_for()
            print(f"{place}: {time.perf_counter() - start:.2f} s")
        print(f"{page.evaluate('index.cases.length')} cases, {report.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
