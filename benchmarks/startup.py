"""Start-up, and the first run of a recipe, which compiles its engines into an empty cache."""

from collections.abc import Iterator

from benchmarks.harness import options, print_table, temporary_directory, time_command

ONE_OF_EACH_FAMILY = (
    *("discover", "mcts4dm", "exhaustive", "concepts", "implications", "intervals"),
    *("dependencies", "gradual", "trimax", "polygons", "balancespan", "seqscout", "debrouille"),
)


def time_startup() -> Iterator[list[object]]:
    for line in ("--help", "plugins", "check mcts4dm"):
        yield [f"`{line}`", *min(time_command(*line.split()) for _ in range(5)).format_cells()]


def time_first_run(recipe: str) -> list[object]:
    with temporary_directory() as cache:
        environment = {"PATMINE_CACHE_DIR": str(cache)}
        first, *later = (time_command("run", recipe, environment=environment) for _ in range(3))
        size = sum(file.stat().st_size for file in cache.rglob("*") if file.is_file())
    return [f"`{recipe}`", *first.format_cells(), *min(later).format_cells(), f"{size / 1e6:.1f}"]


def main() -> None:
    print_table("Commands that mine nothing", ["command", "seconds", "peak MB"], time_startup())
    print_table(
        "First runs, on each recipe's example",
        ["recipe", "first run, s", "peak MB", "later run, s", "peak MB", "cache MB"],
        map(time_first_run, options.recipes or ONE_OF_EACH_FAMILY),
    )
