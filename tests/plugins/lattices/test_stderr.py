import subprocess
import sys


def test_drawing_is_silent_and_restores_stderr():
    """Run in a new process, since Fontconfig reads its settings once."""
    program = (
        "import sys, patmine, patmine_lattices\n"
        "print(patmine_lattices.lattice_svg(patmine.run('concepts')))\n"
        "print('after', file=sys.stderr)"
    )
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert process.stdout.startswith("<svg")
    assert [line for line in process.stderr.splitlines() if "compiling" not in line] == ["after"]
