"""Plane geometry over batches, for NumPy arrays and torch tensors alike.

| shape | last axes |
| --- | --- |
| point | `(2,)`: x, y |
| line | `(2, 2)`: two points on it, in its direction |
| circle | `(3,)`: x, y, radius |
| path | `(vertices, 2)`; an outline is a path that ends where it starts |

Leading axes broadcast. Both coordinates are in one unit, and angles are in degrees. A degenerate
figure gives NaN, and no gradient is NaN because of it.
"""
