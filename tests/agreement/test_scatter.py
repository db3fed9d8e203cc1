import numpy as np
import pandas as pd

from morphometry.agreement.scatter import ellipse_of, radial_error
from tests.agreement.reference import cases, check


def scale(case):
    return np.array([case["data"]["spacing_mm"][axis] for axis in "xy"])


@cases("landmark", statistic="radial_error")
def test_radial_errors_match_the_reference(case):
    def named(rows):
        offsets = rows[["x", "y"]].to_numpy() - rows[["reference_x", "reference_y"]].to_numpy()
        distances = np.linalg.norm(offsets * scale(case), axis=1)
        result = radial_error(distances, "mm")
        return {
            "n": result.points,
            "radial_errors_mm": distances,
            "mean_mm": result.mean_radial_error,
            "sd_mm": result.sd,
            "median_mm": result.median,
            "success": [
                {"threshold_mm": float(radius), "rate": rate, "count": round(rate * result.points)}
                for radius, rate in result.within.items()
            ],
        }

    table = pd.DataFrame(case["data"]["rows"], columns=case["data"]["columns"])
    each = {key: named(rows) for key, rows in table.groupby("landmark")}
    check(case, {"per_landmark": each, "overall": named(table)})


@cases("landmark", statistic="ellipse")
def test_ellipses_match_the_reference(case):
    got = {}
    for name, points in case["data"]["point_sets"].items():
        result = ellipse_of(np.array(points) * scale(case))
        one = {"n": result.points, "centre_mm": result.centre, "angle_deg": result.angle}
        (one["cov_xx"], one["cov_xy"]), (_, one["cov_yy"]) = result.covariance
        for size, axes in (("1sd", result.semi_axes), ("95", result.semi_axes_95)):
            one[f"semi_major_{size}_mm"], one[f"semi_minor_{size}_mm"] = axes or (None, None)
        got[name] = one | {"reason": result.reason}
    check(case, got)


def test_pixels_get_no_share_within_millimetres():
    result = radial_error(np.array([1.0, 3.0]), "px")
    assert result.mean_radial_error == 2
    assert set(result.within.values()) == {None}
    assert "pixels" in result.reason
