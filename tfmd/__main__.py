import sys

from tfmd.cli import main

sys.exit(main())
