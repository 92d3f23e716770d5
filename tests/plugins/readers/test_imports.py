import subprocess
import sys


def test_listing_readers_loads_no_parser():
    code = "import sys, patmine_readers; patmine_readers.patmine_readers(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"polars", "narwhals", "charset_normalizer", "numba", "pandas"} & set(loaded)
