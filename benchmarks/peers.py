"""The peer libraries on PyPI. Each runs on one thread, in an isolated uv environment."""

import signal
import subprocess
from typing import NamedTuple

_TIMER = """
import resource, signal, sys
runs, timeout_seconds, path, *arguments = sys.argv[1:]
def prepare(): pass
def clock():  # process_time moves by whole ticks while a timer is set
    return sum(resource.getrusage(resource.RUSAGE_SELF)[:2])
{script}
def time_job():  # a function, so that it overwrites none of the script's names
    signal.setitimer(signal.ITIMER_PROF, float(timeout_seconds))
    prepare()
    started = clock()
    value = job()
    return clock() - started, value
timings = [time_job() for _ in range(int(runs))]
signal.setitimer(signal.ITIMER_PROF, 0)
print("", *min(timings))
"""


class Timing(NamedTuple):
    seconds: float
    value: float
    """The number of patterns, or the best quality."""


class Peer(NamedTuple):
    """The script reads `path` and `arguments`. It defines `job`, and may define `prepare`."""

    package: str
    script: str

    def time(self, *arguments: object, runs: int = 3, timeout_seconds: float = 0) -> Timing:
        """Return the minimum CPU seconds of `job`. Raise `TimeoutError` after `timeout_seconds`."""
        python = ["uv", "run", "--quiet", "--no-project", "--isolated", "--with", self.package]
        python += [
            "--no-compile-bytecode",  # pyproject.toml enables it, at minutes per environment
            "python",
            "-c",
            _TIMER.format(script=self.script),
            str(runs),
            str(timeout_seconds),
        ]
        process = subprocess.run([*python, *map(str, arguments)], stdout=subprocess.PIPE)
        if process.returncode in (-signal.SIGPROF, 128 + signal.SIGPROF):
            raise TimeoutError
        process.check_returncode()
        return Timing(*map(float, process.stdout.split()[-2:]))


PYFIM = Peer(
    "pyfim",
    """
import gzip, fim
target, support = arguments
rows = [list(map(int, line.split())) for line in (gzip.open if ".gz" in path else open)(path)]
min_support = 100 * float(support) if "." in support else -int(support)
job = lambda: sum(fim.fpgrowth(rows, target=target, supp=min_support, report="#").values())
""",
)
ODIS = Peer(
    "odis-python",
    """
import odis
method = getattr(odis.FormalContext.from_file(path), arguments[0])
job = lambda: len(method())
""",
)
DESBORDANTE = Peer(
    "desbordante",
    """
import os, desbordante
name, has_header = arguments
os.chdir(os.path.dirname(path))  # it leaves a log
def prepare():
    global algorithm, options
    algorithm = getattr(desbordante.fd.algorithms, name)()
    algorithm.load_data(table=(path, ",", has_header == "True"))
    options = {"threads": 1} if "threads" in algorithm.get_possible_options() else {}
def job():
    algorithm.execute(**options)
    return len(algorithm.get_fds())
""",
)
GRADUAL_MINING = Peer(
    "gradual-mining==0.3.2",
    """
import gpmf
method, support = getattr(gpmf, arguments[0]), float(arguments[1])
def prepare():
    global data
    data = gpmf.GradualDataset(path, min_sup=support)
job = lambda: len(method(min_support=support).mine(data))
""",
)
_TABLE = """
import pandas, warnings
warnings.simplefilter("ignore")
column, value = arguments
table = pandas.read_csv(path)
table[column] = table[column].astype(str) == value if value else table[column].astype(float)
"""
PYSUBGROUP = Peer(
    "pysubgroup",
    f"""{_TABLE}
import pysubgroup as ps
def job():
    selectors = ps.create_selectors(table, ignore=[column], intervals_only=False)
    target = ps.BinaryTarget(column, True) if value else ps.NumericTarget(column)
    measure = ps.WRAccQF() if value else ps.StandardQFNumeric(0.5)
    task = ps.SubgroupDiscoveryTask(table, target, selectors, measure, result_set_size=10, depth=3)
    search = ps.Apriori() if value else ps.DFSNumeric()
    return search.execute(task).to_descriptions()[0][0]
""",
)
SUBDISC = Peer(
    "pysubdisc",
    f"""{_TABLE}
import pysubdisc
def job():
    if value:
        task = pysubdisc.singleNominalTarget(table.astype({{column: str}}), column, "True")
    else:
        task = pysubdisc.singleNumericTarget(table, column)
    task.qualityMeasure = "WRACC" if value else "MEAN_TEST"
    task.qualityMeasureMinimum, task.searchDepth, task.searchStrategyWidth = 0, 3, 20
    task.numericStrategy, task.nrThreads, task.maximumSubgroups = "NUMERIC_BEST", 1, 10
    task.run(verbose=False)
    return task.asDataFrame()["Quality"].max()
""",
)
