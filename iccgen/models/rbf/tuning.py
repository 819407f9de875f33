"""Tuning the kernel: Newton's method on the marginal likelihood times the prior."""

from dataclasses import replace

import numpy as np

from iccgen.arrays import Floats
from iccgen.models.rbf.kernel import Kernel
from iccgen.models.rbf.likelihood import Likelihood
from iccgen.models.rbf.prior import prior_precision, typical_kernel
from iccgen.models.rbf.samples import Samples

# (samples, most steps). A step costs the square of its samples, so the long ones are taken on few.
_STAGES = ((250, 5), (500, 4), (1000, 2))
_ENOUGH = 2.0  # a gain in log likelihood that no longer shows in held-out error
_LONGEST_STEP = 1.0  # in any logarithm
_RETREAT = 0.4  # what is left of a step that made things worse


def tune(kernel: Kernel, samples: Samples) -> Kernel:
    for size, steps in _STAGES:
        kernel = _descend(kernel, samples.subset(size), steps)
    return kernel


def _descend(start: Kernel, samples: Samples, steps: int) -> Kernel:
    typical, precision = typical_kernel(start.space).parameters.flat(), prior_precision(start.space)

    def kernel_at(flat: Floats) -> Kernel:
        return replace(start, parameters=start.parameters.refilled(flat))

    best, lowest, step = start.parameters.flat(), np.inf, np.zeros_like(typical)
    for _ in range(steps):
        likelihood = Likelihood(kernel_at(best + step), samples)
        stray = best + step - typical
        cost = likelihood.cost + stray @ precision @ stray / 2
        if cost > lowest:
            step *= _RETREAT
            continue
        best, lowest = best + step, cost
        gradient, hessian = likelihood.derivatives()
        gradient += precision @ stray
        step = -np.linalg.solve(hessian + precision, gradient)
        gain = -gradient @ step / 2
        step /= max(1, np.abs(step).max() / _LONGEST_STEP)
        if gain < _ENOUGH:
            break
    return kernel_at(best + step / 2)  # the last step is untried, and they tend to overshoot
