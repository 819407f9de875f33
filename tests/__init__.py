import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests run on every core already
