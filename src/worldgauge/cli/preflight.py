"""What `check` and `--dry-run` print."""

from worldgauge.api.preflight import Preflight
from worldgauge.report.terminal import new_table, open_console, say
from worldgauge.report.wording import counted, printable

_MOST_PROBLEMS = 20


def print_preflight(found: Preflight) -> None:
    console = open_console()
    say(console, f"{counted(found.cases, 'case')}, {counted(found.videos, 'video')}\n", "bold")
    table = new_table("metric", "state")
    for name, fidelity in found.fidelity.items():
        reason = found.skipped.get(name)
        state = f"skipped: {printable(reason)}" if reason else f"ready ({fidelity})"
        table.add_row(name, state, style="dim" if reason else None)
    console.print(table)

    if (work := found.forecast) is not None:
        signals = ", ".join(f"{count} {name}" for name, count in work.signals.most_common())
        say(console, f"\nSignals to compute: {signals or 'none'}")
        shown = f"{counted(work.images, 'image')} and {counted(work.clips, 'clip')}"
        say(console, f"To ask: {counted(work.judge_calls, 'judge call')}, with {shown}")
        say(console, "Work that depends on an answer not yet given is not counted.", "dim")
        if work.questions:
            say(console, f"The questions and their evidence: {work.questions}")
        if found.judge_problem:
            say(console, f"A real run would stop: {found.judge_problem}", "yellow")
    if found.bad_inputs:
        say(console, f"\n{counted(len(found.bad_inputs), 'input')} would fail", "bold red")
    for problem in found.bad_inputs[:_MOST_PROBLEMS]:
        say(console, f"  {problem}")
