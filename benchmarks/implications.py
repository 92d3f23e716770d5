"""The Duquenne-Guigues basis beside the faster of odis-python's two methods."""

from benchmarks.harness import format_comparison, get_reference_path, print_table, run_fastest
from benchmarks.peers import ODIS

CONTEXTS = ("seasoningplanner_de", "mushroom500", "tictactoe")
METHODS = ("canonical_basis", "canonical_basis_optimised")


def compare_with_peer(name: str) -> list[object]:
    path = get_reference_path(f"contexts/{name}.cxt")
    peer_result = min(ODIS.time(path, method, runs=2) for method in METHODS)
    result = run_fastest("implications", path, {}, runs=5)
    assert len(result) == peer_result.value
    return [
        name,
        f"{len(result):,}",
        *format_comparison(peer_result.seconds, result.stats["search_seconds"]),
    ]


def main() -> None:
    header = ["context", "implications", "peer, s", "patmine, s", "ratio"]
    print_table("Beside odis-python", header, map(compare_with_peer, CONTEXTS))
