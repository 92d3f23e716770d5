"""Pattern mining from composable plugins.

The names for users, and the base classes for plugin authors, are here. Every other public name
is exported by its layer, such as `patmine.jit`; see docs/architecture.md.
"""

from patmine.common.errors import InputError, printable
from patmine.data.dataset import Column, Dataset, ReadRequest
from patmine.data.pattern_limits import Constraint
from patmine.data.preparation import Preparation
from patmine.data.reader import Reader
from patmine.data.task import Task
from patmine.hooks.catalogue import catalogue
from patmine.hooks.command import Command
from patmine.hooks.component import Component, component, needing, option
from patmine.hooks.hookspecs import hookimpl
from patmine.hooks.registry import API_VERSION, Registry, register, require_api, unregister
from patmine.jit.function import native
from patmine.jit.random import Random
from patmine.jit.struct import Struct
from patmine.patterns.batch import Patterns
from patmine.patterns.branching import Branching
from patmine.patterns.compiled_space import evaluate
from patmine.patterns.descriptions import Terms
from patmine.patterns.evaluator import Judge
from patmine.patterns.language import Language
from patmine.patterns.measure import Measure, SumMeasure
from patmine.patterns.meet_branching import MeetBranching
from patmine.patterns.meet_space import MeetSpace
from patmine.patterns.object_space import ObjectLanguage, ObjectSpace
from patmine.patterns.space import NO_PART, PAST_PARTS, Candidate, Description, Space, WordedSpace
from patmine.recipe.model import Recipe, Summary
from patmine.results.pattern import Pattern
from patmine.results.result import Output, Result, load
from patmine.results.writer import Writer
from patmine.runner.describe import Overview, describe
from patmine.runner.discover import discover
from patmine.runner.run import run
from patmine.runtime.executor import Executor
from patmine.runtime.workers import Workers
from patmine.search.policies import (
    ACCEPT,
    FIRST_CELL,
    LOG_RATE,
    MEAN,
    PASS_THROUGH,
    QUALITY,
    REJECT,
    VALUE,
    VARIANCE,
    VISITS,
    Duplicates,
    Expand,
    Memory,
    Refinement,
    Reward,
    Rollout,
    Select,
    Update,
    extend,
)
from patmine.search.pool import Pool, remember
from patmine.search.problem import Filter, Problem, ProblemFilter
from patmine.search.search import Exploration, Search

__all__ = [  # noqa: RUF022
    # For users.
    "InputError",
    "Overview",
    "Pattern",
    "Result",
    "describe",
    "discover",
    "load",
    "register",
    "run",
    "unregister",
    # For plugin authors.
    "ACCEPT",
    "API_VERSION",
    "FIRST_CELL",
    "LOG_RATE",
    "MEAN",
    "NO_PART",
    "PASS_THROUGH",
    "PAST_PARTS",
    "QUALITY",
    "REJECT",
    "VALUE",
    "VARIANCE",
    "VISITS",
    "Branching",
    "Candidate",
    "Column",
    "Command",
    "Component",
    "Constraint",
    "Dataset",
    "Description",
    "Duplicates",
    "Executor",
    "Expand",
    "Exploration",
    "Filter",
    "Judge",
    "Language",
    "Measure",
    "MeetBranching",
    "MeetSpace",
    "Memory",
    "ObjectLanguage",
    "ObjectSpace",
    "Output",
    "Patterns",
    "Pool",
    "Preparation",
    "Problem",
    "ProblemFilter",
    "Random",
    "ReadRequest",
    "Reader",
    "Recipe",
    "Refinement",
    "Registry",
    "Reward",
    "Rollout",
    "Search",
    "Select",
    "Space",
    "Struct",
    "SumMeasure",
    "Summary",
    "Task",
    "Terms",
    "Update",
    "WordedSpace",
    "Workers",
    "Writer",
    "catalogue",
    "component",
    "evaluate",
    "extend",
    "hookimpl",
    "native",
    "needing",
    "option",
    "printable",
    "remember",
    "require_api",
]
