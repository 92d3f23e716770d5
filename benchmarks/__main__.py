"""Run `python -m benchmarks` from the repository's root. It prints Markdown."""

import argparse
import importlib

from benchmarks import harness

GENERATED = ("recipes", "startup", "kernel")
ON_REFERENCE_DATA = (
    *("mcts", "proofs", "discover", "targets", "concepts", "implications", "dependencies"),
    *("biclusters", "gradual", "polygons", "sequences", "debrouille", "workers", "calibration"),
    "questions",
)


def main() -> None:
    sections = (*GENERATED, *ON_REFERENCE_DATA)
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"all, or some of: {', '.join(sections)}. By default the first three, "
        "which need no PATMINE_REFERENCE_DATA",
    )
    parser.add_argument(
        "--recipe",
        action="append",
        default=[],
        dest="recipes",
        metavar="NAME",
        help="only this recipe, in recipes and startup; may be repeated",
    )
    parser.add_argument(
        "--table",
        action="append",
        default=[],
        dest="tables",
        metavar="WORD",
        help="only the tables with this word in their caption; may be repeated",
    )
    parser.add_argument(
        "--regime",
        action="append",
        default=[],
        dest="regimes",
        metavar="WORD",
        help="only the regimes with this word in their name, in calibration, discover "
        "and questions; may be repeated",
    )
    parser.add_argument(
        "--runs",
        type=int,
        dest="run_count",
        metavar="N",
        help="runs per regime, in calibration, discover and questions",
    )
    parser.add_argument(
        "--no-peers",
        action="store_false",
        dest="peers",
        help="skip the peers in recipes and on planted tables",
    )
    parser.add_argument(
        "--cpu", action="store_true", help="time whole runs in CPU seconds, for a busy machine"
    )
    requested = parser.parse_args(namespace=harness.options).sections
    if unknown := set(requested) - {"all", *sections}:
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    print(harness.describe_hardware())
    default_sections = ("recipes",) if harness.options.recipes else GENERATED
    for name in sections if "all" in requested else requested or default_sections:
        section = importlib.import_module(f"benchmarks.{name}")
        print(f"\n## {name}\n\n{section.__doc__}", flush=True)
        section.main()


if __name__ == "__main__":
    main()
