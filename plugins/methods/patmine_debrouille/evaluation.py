"""The thesis's evaluation of a ranking against known alias pairs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import validators
from numpy.typing import NDArray

from patmine import InputError, Patterns, Recipe, Summary, component, option
from patmine.common import format_unknown_name, logger
from patmine_debrouille.confusion import ConfusionMatrix, format_label
from patmine_debrouille.filters import AliasGroups, collect_pairs
from patmine_debrouille.label_sets import get_concept_space, get_label_pairs


@component
class AliasEvaluation(Summary):
    """Precision, recall, F1, P@10, MAP and AUC, on surrogates and on known pairs."""

    name = "evaluation"
    needs = {"pairs": "pairs of labels: add the filter 'pairs', or set summaries=[]"}
    known: Path | None = option(None, "A file with two names of one identity on each line.")
    top: int = option(100, "The number of top-ranked pairs to evaluate.", validators.ge(1))

    def summarise(self, batches: Sequence[Patterns], recipe: Recipe) -> dict[str, Any]:
        if self.known is None and not getattr(recipe.language, "surrogates", 0):
            return {}
        if any(isinstance(f, AliasGroups) and f.output == "groups" for f in recipe.filters):
            raise InputError("the evaluation takes pairs, not groups", key="filters")
        if (pairs := collect_pairs(iter(batches))) is None:
            metrics = compute_ranking_metrics(np.zeros(0, bool), None)
        else:
            identities = _compute_identity_ids(get_concept_space(pairs).confusion, self.known)
            sizes = np.bincount(identities)
            first, second = identities[get_label_pairs(pairs[: self.top])].T
            metrics = compute_ranking_metrics(
                first == second, int((sizes * (sizes - 1) // 2).sum())
            )
        formatted = (f"{name} {value:.3g}" for name, value in metrics.items() if value is not None)
        logger.info("evaluation: %s", ", ".join(formatted))
        return {"evaluation": metrics}


def compute_ranking_metrics(
    hits: NDArray[np.bool_], true_pairs: int | None
) -> dict[str, float | None]:
    """Return the metrics of a ranking. `hits[rank]` is True if that pair is a true alias."""
    hit_count, miss_count = int(hits.sum()), int((~hits).sum())
    precision, recall = hit_count / max(len(hits), 1), hit_count / (true_pairs or 1)
    precisions = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return {
        "true_pairs": true_pairs,
        "ranked": len(hits),
        "found": hit_count,
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall) if hit_count else 0.0,
        "precision_at_10": int(hits[:10].sum()) / 10,
        "map": float(precisions[hits].sum()) / (true_pairs or 1),
        "auc": int(np.cumsum(hits)[~hits].sum()) / (hit_count * miss_count)
        if hit_count and miss_count
        else None,
    }


def _compute_identity_ids(confusion: ConfusionMatrix, known: Path | None) -> NDArray[Any]:
    """Return an identity ID for each label, from the transitive closure of the `known` pairs."""
    from scipy.sparse import coo_array, csgraph

    names = {n: i for i, n in enumerate(dict.fromkeys([*confusion.origins, *confusion.dropped]))}
    edges = np.array(_read_known_pairs(known, names) if known else [], np.intp).reshape(-1, 2)
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(names), len(names)))
    components = csgraph.connected_components(graph, directed=False)[1]
    return np.asarray(components[[names[origin] for origin in confusion.origins]])


def _read_known_pairs(path: Path, names: dict[str, int]) -> list[tuple[int, int]]:
    from patmine_debrouille.traces import read_ragged_rows
    from patmine_readers.parsing import format_source_message

    rows = [
        (line, [format_label(cell) for cell in cells if cell])
        for line, cells in read_ragged_rows(path)
    ]
    if len(rows) > 1 and names.keys().isdisjoint(rows[0][1]):  # a header
        del rows[0]
    for line, cells in rows:
        if len(cells) != 2:
            raise InputError(
                format_source_message(path, line, f"expected two names, not {len(cells)}")
            )
        for name in cells:
            if name not in names:
                raise InputError(
                    format_source_message(path, line, format_unknown_name("label", name, names))
                )
    return [(names[first], names[second]) for _, (first, second) in rows]
