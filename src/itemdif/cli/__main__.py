import sys

from itemdif.cli import main

sys.exit(main())
