"""Measures enetd beside its peers and prints the tables of docs/benchmarks.md."""

import argparse
import json
import re
import sys
from pathlib import Path

import calls
import problems
import services
import tables
import whole

ROOT = Path(__file__).parent.parent
Row = problems.Row | whole.Row


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", help="regular expressions for row names, or solver, further or requests")
    add("--data", type=Path, default=ROOT / "tests/data", help="the folder of real files")
    add("--binary", type=Path, default=ROOT / "target/release/enetd")
    add("--results", type=Path, default=ROOT / "target/bench.json", help="where times are kept")
    add("--only", choices=["enetd", "peers", "print"], help="take the rest from the results file")
    add("--update", type=Path, metavar="PAGE", help="put the tables between this page's markers")
    return parser.parse_args()


def chosen_rows(patterns: list[str]) -> list[Row]:
    groups: dict[str, list[Row]] = {
        "solver": [*problems.ROWS],
        "further": [*problems.FURTHER_ROWS],
        "requests": [*whole.ROWS, whole.THROUGHPUT],
    }
    wanted = re.compile("|".join(patterns) or ".*")
    return [
        row
        for group, rows in groups.items()
        for row in rows
        if wanted.fullmatch(group) or wanted.fullmatch(row.name)
    ]


def measure(row: Row, options: argparse.Namespace) -> dict[str, dict[str, float]]:
    """Each service is started afresh, so that its peak memory is this row's."""
    files = [options.data / row.file] if row.file else []
    result = {}
    if isinstance(row, problems.Row):
        problem = row.make(*files)
        if options.only != "peers":
            with services.enetd(options.binary) as service:
                result["enetd"] = calls.measure(service, problem)
        if options.only != "enetd":
            from race import race  # Importing the peers takes seconds.

            result |= race(problem)
        return result
    job = row.make(*files)
    run, workers = (whole.throughput, 2) if row is whole.THROUGHPUT else (whole.measure, 1)
    if options.only != "peers":
        with services.enetd(options.binary) as service:
            result["enetd"] = run(service, job)
    if options.only != "enetd" and row.has_baseline:
        with services.baseline(workers) as service:
            result["baseline"] = run(service, job)
    return result


def main() -> None:
    options = parse_options()
    stored = json.loads(options.results.read_text()) if options.results.exists() else {}
    results: tables.Results = {}
    faults = []
    for row in chosen_rows(options.rows):
        if options.only != "print":
            if row.file and not (options.data / row.file).exists():
                print(f"{row.name}: skipped, for want of {row.file}", file=sys.stderr)
                continue
            print(row.name, file=sys.stderr)
            try:
                stored[row.name] = stored.get(row.name, {}) | measure(row, options)
            except RuntimeError as error:
                faults.append(f"{row.name}: {error}")
                continue
            options.results.parent.mkdir(exist_ok=True)
            options.results.write_text(json.dumps(stored, indent=1))
        if stored.get(row.name):
            results[row.name] = stored[row.name]
    text = tables.markdown(results)
    print(text)
    if faults := faults + list(tables.faults(results)):
        sys.exit("\n".join(faults))
    if options.update:
        before, _, after = options.update.read_text().split("<!-- tables -->")
        options.update.write_text(f"{before}<!-- tables -->\n\n{text}\n\n<!-- tables -->{after}")


if __name__ == "__main__":
    main()
