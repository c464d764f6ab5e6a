"""Results as Markdown."""

import math
import statistics
from collections.abc import Iterable

import problems
import whole

# By row, then by program, then by measure.
Results = dict[str, dict[str, dict[str, float]]]

PEERS = ["glmnet", "adelie", "scikit-learn", "glum", "cvxpy"]
TOLERANCE = 1e-9


def number(value: float | None) -> str:
    """About three digits."""
    if value is None:
        return ""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3}f}"


def table(header: list[str], lines: Iterable[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *lines])


def label(row: problems.Row | whole.Row) -> str:
    return f"`{row.name}` {row.title}"


def ratio(value: float | None) -> str:
    return "" if value is None else f"**{value:.{1 if value >= 2 else 2}f}×**"


def timed(result: dict[str, float]) -> str:
    if "ms" in result:
        return f"{number(result['ms'])} ({result['error']:.0e})".replace("e-0", "e-")
    if "over_ms" in result:
        return f"> {number(result['over_ms'])}"
    return "gave up" if result else ""


def solver_section(title: str, rows: list[problems.Row], results: Results) -> str:
    lines, ratios = [], {}
    for row in (row for row in rows if row.name in results):
        result = results[row.name]
        times = [result[peer]["ms"] for peer in PEERS if "ms" in result.get(peer, {})]
        if times and "enetd" in result:
            ratios[row.name] = min(times) / result["enetd"]["ms"]
        cells = [timed(result.get(program, {})) for program in ["enetd", *PEERS]]
        lines.append([label(row), ratio(ratios.get(row.name)), *cells])
    if not lines:
        return ""
    parts = [f"### {title}", "Milliseconds, with the error in brackets."]
    parts.append(table(["Problem", "Speed-up", "enetd", *PEERS], lines))
    if ratios:
        mean = statistics.geometric_mean(ratios.values())
        short = ", ".join(f"`{name}`" for name, value in ratios.items() if value < 2) or "none"
        parts.append(f"Geometric mean over {len(ratios)} rows: {ratio(mean)}. Below 2×: {short}.")
    return "\n\n".join(parts)


def request_section(results: Results) -> str:
    lines = []
    for row in (row for row in whole.ROWS if row.name in results):
        ours, theirs = (results[row.name].get(name, {}) for name in ("enetd", "baseline"))
        speed_up = theirs["ms"] / ours["ms"] if ours and theirs else None
        times = [ours.get("ms"), ours.get("decode_ms"), ours.get("solve_ms"), theirs.get("ms")]
        memory = [ours.get("peak_mib"), ours.get("allowed_mib"), theirs.get("peak_mib")]
        sizes = [ours.get("body_mib"), ours.get("reply_mib")]
        lines.append([label(row), ratio(speed_up), *map(number, times + sizes + memory)])
    header = ["Request", "Speed-up", "enetd ms", "decode", "solve", "baseline ms"]
    header += ["body MiB", "reply MiB", "enetd peak MiB", "target", "baseline peak MiB"]
    return "### Whole requests\n\n" + table(header, lines) if lines else ""


def throughput_section(results: Results) -> str:
    if not (result := results.get(whole.THROUGHPUT.name)):
        return ""
    ours, theirs = (result.get(name, {}).get("per_second") for name in ("enetd", "baseline"))
    speed_up = ours / theirs if ours and theirs else None
    line = [label(whole.THROUGHPUT), ratio(speed_up), number(ours), number(theirs)]
    header = ["Request", "Speed-up", "enetd a second", "baseline a second"]
    return "### Throughput\n\n" + table(header, [line])


def markdown(results: Results) -> str:
    sections = [
        solver_section("Solver", problems.ROWS, results),
        solver_section("Further shapes", problems.FURTHER_ROWS, results),
        request_section(results),
        throughput_section(results),
    ]
    return "\n\n".join(filter(None, sections))


def faults(results: Results) -> Iterable[str]:
    """What makes a row's time meaningless."""
    for name, result in results.items():
        ours, theirs = result.get("enetd", {}), result.get("baseline", {})
        if not ours.get("error", 0) <= TOLERANCE:
            yield f"{name}: enetd's error of {ours['error']:.1e} is above {TOLERANCE}"
        sizes = [side["fingerprint"] for side in (ours, theirs) if "fingerprint" in side]
        if len(sizes) == 2 and not math.isclose(sizes[0], sizes[1], rel_tol=0.02):
            yield f"{name}: the two services' answers differ in size: {sizes}"
