"""`report.html`."""

from typing import Any

from worldgauge.core.files import write_text
from worldgauge.engine.benchmark import Benchmark
from worldgauge.engine.run import Run
from worldgauge.engine.run_folder import REPORT_FILE
from worldgauge.report.wording import interval, number


def write_report(run: Run, benchmark: Benchmark[Any]) -> None:
    from jinja2 import Environment, PackageLoader

    assert run.folder is not None
    environment = Environment(loader=PackageLoader("worldgauge.report"), autoescape=True)
    environment.filters.update(number=number, interval=interval)
    page = environment.get_template("report.html").render(run=run, benchmark=benchmark)
    write_text(run.folder / REPORT_FILE, page)
