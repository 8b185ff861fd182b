import os
import sys

sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

from sentinel_witness.session import main  # noqa: E402

main(sys.argv[1])
