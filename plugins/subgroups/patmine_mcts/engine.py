"""The MCTS loop for any combination of policies: select, expand, roll out, update."""

import math
from collections.abc import Callable

from patmine import (
    LOG_RATE,
    MEAN,
    PASS_THROUGH,
    QUALITY,
    REJECT,
    VALUE,
    VARIANCE,
    VISITS,
    Candidate,
    Pool,
    Random,
    Struct,
    evaluate,
    native,
    remember,
)
from patmine.jit import (
    BoolArray,
    Float64Array,
    Float64Matrix,
    Int32Array,
    count_bits_split,
    random_below,
)
from patmine.patterns import CompiledSpace, copy_words
from patmine.search import RolloutState, has_capacity
from patmine_mcts.tree import (
    FIRST_MOVE,
    MOVE_COUNT,
    NEGATIVES,
    NEXT_MOVE,
    POSITIVES,
    ROOT,
    STRIDE,
    UNOPENED,
    UNTRIED_COUNT,
    WORDS_OFFSET,
    Tree,
    add_child,
    get_active_children,
    get_or_create_node,
    has_child_capacity,
    list_ancestors,
)

SELECT_ARRAY_COUNT = 5
_MAX_ATTEMPTS_PER_ITERATION = 4  # bounds a slice in which attempts complete no iteration


class Engine(Struct):
    select: Callable[
        [Float64Array, Float64Array, Float64Array, Float64Array, Float64Array, Float64Array], None
    ]
    width: Callable[[float], float]
    refine: Callable[[CompiledSpace, Candidate, int, Candidate], int]
    roll: Callable[[RolloutState], None]
    reward: Callable[[Float64Array, BoolArray, Random], float]
    keep: Callable[[Float64Array, BoolArray], None]
    update: Callable[[Float64Matrix, Int32Array, float], None]
    updates_ancestors: bool

    tree: Tree
    pool: Pool
    walk: RolloutState
    parent: Candidate
    # (node_capacity,): the nodes from the root. It persists, so slicing does not affect results.
    path: Int32Array
    depth: int
    ancestors: Int32Array  # (node_capacity,)
    select_arrays: Float64Matrix  # (SELECT_ARRAY_COUNT, child_capacity): arguments of `select`
    chosen: BoolArray  # (max_path_length,)

    reward_offset: float  # subtracted from a quality to obtain a reward
    best_reward: float  # the maximum finite reward so far, which scales values into [0, 1]
    iterations: int


@native
def advance(engine: Engine, iterations: int) -> None:
    """Run up to `iterations`; fewer if the tree is exhausted or an array must grow."""
    tree, max_iterations = engine.tree, engine.iterations + iterations
    if not tree.size:
        _create_root(engine)
    for _ in range(_MAX_ATTEMPTS_PER_ITERATION * iterations):
        if (
            engine.iterations == max_iterations
            or not _has_buffer_capacity(engine)
            or not _descend(engine)
        ):
            return
        status = _expand(engine, engine.path[engine.depth])
        if status not in (REJECT, PASS_THROUGH):
            _backpropagate(engine, _simulate(engine))
            engine.depth = 0
            engine.iterations += 1


@native
def _create_root(engine: Engine) -> None:
    root, lattice = engine.parent, engine.walk.lattice
    root.words[0] = 0
    lattice.cover(root.words, root.cover)
    if evaluate(lattice.judge, root):
        remember(engine.pool, root)
    engine.path[0], engine.depth = get_or_create_node(engine.tree, root), 0


@native
def _has_buffer_capacity(engine: Engine) -> bool:
    max_path_length, width = engine.walk.words.shape
    return (
        has_child_capacity(engine.tree, width)
        and has_capacity(engine.pool, max_path_length, max_path_length * width)
        and engine.tree.max_child_capacity <= engine.select_arrays.shape[1]
    )


@native
def _descend(engine: Engine) -> bool:
    """Extend the path to a node that should be expanded. Return False if the tree is exhausted."""
    tree = engine.tree
    while not tree.exhausted[ROOT]:
        node = engine.path[engine.depth]
        children = get_active_children(tree, node)
        if tree.nodes[node, UNTRIED_COUNT] and (
            not len(children) or len(children) < engine.width(tree.statistics[node, VISITS])
        ):
            return True
        if len(children):
            engine.depth += 1
            engine.path[engine.depth] = _select_child(engine, node, children)
        else:
            tree.exhausted[node] = True
            engine.depth -= 1
    return False


@native
def _select_child(engine: Engine, node: int, children: Int32Array) -> int:
    statistics = engine.tree.statistics
    select_arrays = engine.select_arrays
    child_count = len(children)
    visits = select_arrays[0][:child_count]
    value = select_arrays[1][:child_count]
    variance = select_arrays[2][:child_count]
    log_rate, scores = select_arrays[3][:child_count], select_arrays[4][:child_count]
    scale = 1 / engine.best_reward if engine.best_reward else 1.0
    for index in range(child_count):
        child = statistics[children[index]]
        if not child[VISITS] or not statistics[node, VISITS]:  # reached only by PASS_THROUGH
            return int(children[index])
        visits[index], log_rate[index] = child[VISITS], child[LOG_RATE]
        value[index], variance[index] = child[VALUE] * scale, child[VARIANCE] * scale**2
    engine.select(statistics[node], visits, value, variance, log_rate, scores)
    best_index, best_score = 0, -math.inf
    for index in range(child_count):
        if scores[index] > best_score:
            best_index, best_score = index, scores[index]
    return int(children[best_index])


@native
def _expand(engine: Engine, node: int) -> int:
    """Try the moves of `node` until one yields a child, and append that child to the path."""
    tree, walk, parent = engine.tree, engine.walk, engine.parent
    lattice, child, record = walk.lattice, walk.current, tree.nodes[node]
    copy_words(tree.words[record[WORDS_OFFSET] :], parent.words)
    lattice.cover(parent.words, parent.cover)
    parent.positives, parent.negatives = record[POSITIVES], record[NEGATIVES]
    parent.quality = tree.statistics[node, QUALITY]
    if record[UNTRIED_COUNT] == UNOPENED:
        _shuffle_moves(record, lattice.moves(parent) - record[FIRST_MOVE], walk.random)
    status = move = REJECT
    while record[UNTRIED_COUNT] and status == REJECT:
        move = record[FIRST_MOVE] + record[NEXT_MOVE]
        record[NEXT_MOVE] = (record[NEXT_MOVE] + record[STRIDE]) % record[MOVE_COUNT]
        record[UNTRIED_COUNT] -= 1
        status = engine.refine(lattice, parent, move, child)
    if status == REJECT:
        return REJECT
    previous_size = tree.size
    child_node = get_or_create_node(tree, child)
    if child_node == previous_size:
        remember(engine.pool, child)
        if walk.ordered:
            tree.nodes[child_node, FIRST_MOVE] = move
            tree.statistics[child_node, LOG_RATE] = lattice.log_exploration_rate(child.words, move)
    elif _is_on_path(engine, child_node):
        raise ValueError("a refinement led back to a pattern that it came from")
    add_child(tree, node, child_node)
    engine.depth += 1
    engine.path[engine.depth] = child_node
    return status


@native
def _is_on_path(engine: Engine, node: int) -> bool:
    return node in engine.path[: engine.depth + 1]


@native
def _shuffle_moves(record: Int32Array, move_count: int, random: Random) -> None:
    """A random start and a stride coprime with the count visit every move, with no list."""
    record[MOVE_COUNT] = record[UNTRIED_COUNT] = max(move_count, 0)
    if move_count > 0:
        record[NEXT_MOVE], record[STRIDE] = (
            random_below(random, move_count),
            random_below(random, move_count),
        )
        while math.gcd(record[STRIDE], record[MOVE_COUNT]) != 1:
            record[STRIDE] += 1


@native
def _simulate(engine: Engine) -> float:
    """Roll out from the new child, pool what the memory keeps, and return the reward."""
    walk = engine.walk
    current, lattice = walk.current, walk.lattice
    copy_words(current.words, walk.words[0])
    walk.quality[0], walk.length = current.quality, 1
    walk.first_move = engine.tree.nodes[engine.path[engine.depth], FIRST_MOVE]
    engine.roll(walk)
    quality, chosen = walk.quality[: walk.length], engine.chosen[: walk.length]
    chosen[:] = True
    reward = engine.reward(quality, chosen, walk.random) - engine.reward_offset
    engine.keep(quality, chosen)
    for step in range(1, walk.length):
        if chosen[step]:
            copy_words(walk.words[step], current.words)
            lattice.cover(current.words, current.cover)
            counts = count_bits_split(current.cover, lattice.judge.all_positives)
            (current.positives, current.negatives), current.quality = counts, quality[step]
            remember(engine.pool, current)
    if reward == math.inf:
        return engine.best_reward
    engine.best_reward = max(engine.best_reward, reward)
    return reward if reward > 0 else 0.0


@native
def _backpropagate(engine: Engine, reward: float) -> None:
    nodes = engine.path[: engine.depth + 1]
    if engine.updates_ancestors:
        count = list_ancestors(engine.tree, nodes[engine.depth], engine.ancestors)
        nodes = engine.ancestors[:count]
    statistics = engine.tree.statistics
    for node in nodes:
        node_statistics = statistics[node]
        node_statistics[VISITS] += 1
        weight, delta = 1 / node_statistics[VISITS], reward - node_statistics[MEAN]
        node_statistics[MEAN] += weight * delta
        node_statistics[VARIANCE] = (1 - weight) * (node_statistics[VARIANCE] + weight * delta**2)
    engine.update(statistics, nodes, reward)
