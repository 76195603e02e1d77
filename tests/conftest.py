import gc
import os

# For speed alone: results are many small objects, and idle BLAS threads spin beside the workers.
gc.set_threshold(100_000)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
