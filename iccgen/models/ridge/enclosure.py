"""How far the enclosing k-NN neighbourhood reaches (equations 3 and 4), for many queries at once.

This is Wolfe's search for the nearest point of a convex hull, with one change: of the points that
would bring the hull closer, it always takes the one nearest the query. So it takes the k-th point
only when the first k - 1 are used up, and the farthest point that it ever takes is the k*-th.
"""

import itertools

import numpy as np

from iccgen.arrays import Floats, Indices, Mask

_SUBSETS = np.array(list(itertools.product([False, True], repeat=3)))


def enclose(offsets: Floats, tolerance: float) -> tuple[Indices, Floats]:
    """The last candidate needed for the least distance to enclosure, and that distance.

    `offsets`, shaped (queries, candidates, 3), are candidates less their query, nearest first.
    """
    count = len(offsets)
    last = np.zeros(count, np.intp)
    closest = offsets[:, 0].copy()  # the hull's nearest point so far
    distance = np.linalg.norm(closest, axis=1)
    support = np.repeat(offsets[:, :1], 3, axis=1)  # up to three candidates that make it up
    used = np.tile([True, False, False], (count, 1))
    live = np.arange(count)
    while len(live):
        bound = distance[live] * (distance[live] - tolerance)
        helps = (offsets @ closest[live, :, None])[..., 0] < bound[:, None]
        taken = helps.argmax(1)
        point, new_support, new_used = _nearest_on_simplex(
            offsets[np.arange(len(live)), taken], support[live], used[live]
        )
        new_distance = np.linalg.norm(point, axis=1)
        moved = helps.any(1) & (distance[live] > tolerance) & (new_distance < distance[live])
        live, offsets = live[moved], offsets[moved]
        last[live] = np.maximum(last[live], taken[moved])
        closest[live], distance[live] = point[moved], new_distance[moved]
        support[live], used[live] = new_support[moved], new_used[moved]
    return last, distance


def _nearest_on_simplex(apex: Floats, base: Floats, used: Mask) -> tuple[Floats, Floats, Mask]:
    """The point nearest the origin on the faces that include `apex`, and that face's corners."""
    chosen = _SUBSETS & used[:, None]  # (queries, faces, 3)
    edges = (base - apex[:, None])[:, None] * chosen[..., None]
    gram = edges @ edges.swapaxes(-1, -2)
    lengths = np.einsum("...ii->...i", gram)
    lengths += 1e-14 * lengths + (lengths == 0)  # in place: keeps flat faces solvable
    weights = np.linalg.solve(gram, -edges @ apex[:, None, :, None])
    points = apex[:, None] + (weights * edges).sum(-2)
    on_face = (weights >= 0).all((-1, -2)) & (weights.sum((-1, -2)) <= 1)
    best = np.arange(len(apex)), np.where(on_face, (points**2).sum(-1), np.inf).argmin(1)
    corners = np.concatenate([apex[:, None], base], 1)
    in_face = np.pad(chosen[best], ((0, 0), (1, 0)), constant_values=True)
    first = np.argsort(~in_face, axis=1, kind="stable")[:, :3]  # four corners only enclose
    return (
        points[best],
        np.take_along_axis(corners, first[..., None], 1),
        np.take_along_axis(in_face, first, 1),
    )
