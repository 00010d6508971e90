"""The tests start dbt hundreds of times, so each start is made as short as it can be."""

import atexit
import gc
import os
import sys

# A third of a short run goes on collecting garbage.
gc.set_threshold(500_000)
atexit.register(gc.freeze)

if "WARM_DBT" in os.environ and [os.path.basename(it) for it in sys.orig_argv[1:2]] == ["dbt"]:
    import warm_dbt

    warm_dbt.hand_over()
