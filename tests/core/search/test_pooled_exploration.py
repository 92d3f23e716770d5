import patmine
from patmine.search import PooledExploration, has_capacity

TABLE = {"color": ["red", "red", "blue", "green"], "y": [True, True, False, False]}


class RootChildren(PooledExploration):
    """Adds every child of the most general pattern to the pool."""

    def advance(self, iterations):
        space = self.problem.space
        judge = patmine.Judge.of(self.problem.task, self.problem.measure)
        root, child = space.candidate(), space.candidate()
        space.cover(root.words, root.cover)
        patmine.evaluate(judge, root)
        for move in range(space.moves(root)):
            self.reserve_pool(1)
            assert has_capacity(self.pool, 1, space.width)
            if space.step(root, move, 0, child) and patmine.evaluate(judge, child):
                patmine.remember(self.pool, child)
        assert self.best().support.tolist() == [2]
        self.complete = True


class RootChildrenSearch(patmine.Search):
    offers = frozenset({"ranked"})
    needs = patmine.needing("steps", "measure")

    def start(self, problem):
        return RootChildren(problem)


def test_pooled_exploration_reports_its_pool_best_first():
    recipe = {
        "language": "table",
        "measure": "wracc",
        "search": RootChildrenSearch,
        "target": "y",
        "constraints": {"min_support": 1},
    }
    result = patmine.run(recipe, TABLE)
    assert [pattern.quality for pattern in result] == [0.25, -0.125, -0.125]
    assert result.stats["pool"] == 3
