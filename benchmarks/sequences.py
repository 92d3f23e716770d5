"""BalanceSpan and SeqScout beside the recorded results of their authors' programs."""

import statistics

from benchmarks.harness import format_comparison, get_reference_path, print_table, run_fastest

# CPU seconds of the whole process, on the machine that docs/benchmarks.md names.
BALANCESPAN = {("ZZ", 0.005): 1.00, ("ZZ", 0.001): 3.14, ("TZ", 0.2): 6.15, ("TZ", 0.1): None}
# The minimum CPU seconds of three seeds, and their median best WRAcc and median sum of the top 5.
SEQSCOUT = {("promoters", "+"): (9.3, 0.1274, 0.429), ("aslbu", "195"): (3.9, 0.1183, 0.356)}


def compare_balancespan(name: str, support: float, peer_result: float | None) -> list[object]:
    path = get_reference_path(f"sequences/sequences-{name}-30.txt.gz")
    result = run_fastest("balancespan", path, {"constraints.min_support": support})
    patmine_seconds = result.stats["search_seconds"]
    times = (
        format_comparison(peer_result, patmine_seconds)
        if peer_result
        else ("over 23", f"{patmine_seconds:.3g}", "")
    )
    return [f"{name} at {support}", f"{len(result):,}", *times]


def compare_seqscout(
    name: str, value: str, peer_result: tuple[float, float, float]
) -> list[object]:
    path = get_reference_path(f"sequences/{name}.data")
    runs = [run_fastest("seqscout", path, {"target.value": value, "seed": s}, 1) for s in range(9)]
    patmine_seconds = min(result.stats["search_seconds"] for result in runs)
    best = statistics.median(result[0].quality or 0 for result in runs)
    total = statistics.median(sum(p.quality or 0 for p in result) for result in runs)
    qualities = f"{peer_result[1]}, {peer_result[2]}", f"{best:.4f}, {total:.3f}"
    return [name, *format_comparison(peer_result[0], patmine_seconds), *qualities]


def main() -> None:
    header = ["games", "pairs", "original, s", "patmine, s", "ratio"]
    print_table(
        "BalanceSpan",
        header,
        (compare_balancespan(*key, peer_result) for key, peer_result in BALANCESPAN.items()),
    )
    header = ["data", "original, s", "patmine, s", "ratio", "original: best, sum", "patmine"]
    print_table(
        "SeqScout",
        header,
        (compare_seqscout(*key, peer_result) for key, peer_result in SEQSCOUT.items()),
    )
