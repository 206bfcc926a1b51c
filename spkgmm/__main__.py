"""`python -m spkgmm` is the spkgmm command."""

import sys

from spkgmm.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
