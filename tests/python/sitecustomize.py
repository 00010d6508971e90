"""The tests start dbt hundreds of times, and a third of a short run goes on collecting garbage."""

import atexit
import gc

gc.set_threshold(500_000)
atexit.register(gc.freeze)
