"""The environment for a process that runs the engine. It takes effect only if set before numpy loads."""

# The engine runs its own threads. BLAS threads on top of them compete for the cores, and their count changes sums.
ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1"}
