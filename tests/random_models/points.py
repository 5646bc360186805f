"""The numbers at which rewrites go wrong, by dtype, and inputs that sit on them."""

import numpy as np

F16, F32, F64 = map(np.dtype, ["f2", "f4", "f8"])

EPSILONS = {F16: [1e-3, 1e-4, 6e-8], F32: [1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-12], F64: [1e-9, 1e-15, 1e-17, 1e-30]}
MEANS = {F16: [100, -1000], F32: [47.6062, -122.3321, 1e4, 101325, 1.7e9], F64: [1e9, -1.7e12]}
SCALES = {F16: [255, 1024, 16384], F32: [1e6, 1e15, 1e20, 1e25], F64: [1e20, 1e170]}
ROUNDERS = {F16: 1.5 * 2**10, F32: 1.5 * 2**23, F64: 1.5 * 2**52}  # adding one leaves no fraction
MASKS = {F16: [-1e4, -65504], F32: [-1e4, -1e9, float(np.finfo(F32).min)]}
UNEVEN = [3, 7, 10, 41, 47, 49, 55, 224, 255, 0.1]  # their reciprocals are rounded


def extreme_factors(dtype):
    return [*SCALES[dtype], *(1 / n for n in SCALES[dtype]), *EPSILONS[dtype][:2], *MEANS[dtype], ROUNDERS[dtype]]


def near(generator, points, dtype, shape):
    """An array of these points, their negations and their neighbours, and of ordinary numbers."""
    with np.errstate(over="ignore", invalid="ignore"):
        array = np.asarray(generator.choice(points, shape) * generator.choice([1, 1, -1], shape), dtype)
        array = np.nextafter(
            array, array + generator.choice([0, 0, 0, np.inf, -np.inf], shape).astype(dtype), dtype=dtype
        )
    ordinary = np.asarray(generator.uniform(-2, 2, shape), dtype)
    return np.where(np.isfinite(array) & (generator.random(shape) < 0.8), array, ordinary)
