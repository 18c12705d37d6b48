"""One shared multi-group fit by PyPI's `mirt`. Arguments and output are as in shared_fit.R."""

import sys
import time

import numpy as np
from mirt.multigroup import fit_multigroup

data = np.loadtxt(sys.argv[1], int, delimiter=",", skiprows=1)
start = time.process_time()
# Its default of 21 nodes stops well short of the others' log-likelihood.
fit = fit_multigroup(data[:, 1:], data[:, 0], sys.argv[2].split(",")[0], invariance="strict", n_quadpts=61)
print(time.process_time() - start, fit.log_likelihood)
