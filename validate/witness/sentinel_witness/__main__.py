import os
import sys

own = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
given = [own, *sys.path[1:]]
# A repository's module may have the name of one in the standard library.
sys.path[:] = [own, *(folder for folder in given if not (os.path.abspath(folder) + "/").startswith(os.path.dirname(own) + "/"))]

from sentinel_witness.session import main  # noqa: E402

sys.path[:] = given
main(sys.argv[1])
