"""Option declarations, shared by the components and the modules that implement them."""

from patmine import Expand, Memory, Reward, Rollout, Search, Select, Update, component, option


@component
class MctsOptions(Search):
    """The options of `Mcts`."""

    select: Select = option("sp-mcts", "Which child to descend into.")
    expand: Expand = option("random", "When and how a node gets a child.")
    rollout: Rollout = option("tournament", "The random path below a new node.")
    reward: Reward = option("max", "How a path is aggregated into one reward.")
    memory: Memory = option("all", "Which patterns of a path to keep.")
    update: Update = option("max", "How a reward changes a node's value.")
