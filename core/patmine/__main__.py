import sys

from patmine.cli import main

sys.exit(main())
