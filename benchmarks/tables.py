"""Generated tables of 20 columns and a target `y`."""

import numpy as np
import pyarrow as pa
from sklearn.datasets import make_classification, make_regression

KINDS = ("float32", "float64", "regression", "ten classes", "mixed")


def generated(kind: str, rows: int, seed: int = 0) -> pa.Table:
    if kind == "regression":
        features, target = make_regression(rows, 20, n_informative=10, noise=30, random_state=seed)
    else:
        classes = 10 if kind == "ten classes" else 2
        features, target = make_classification(
            rows, 20, n_informative=10, n_classes=classes, flip_y=0.05, random_state=seed
        )
        target = np.array([f"c{label}" for label in range(classes)])[target]
    if kind == "float32":
        features = features.astype(np.float32)
    columns = {f"x{index}": pa.array(np.ascontiguousarray(values)) for index, values in enumerate(features.T)}
    if kind == "mixed":
        columns = _mixed(features, np.random.default_rng(seed))
    return pa.table({**columns, "y": target})


def _mixed(features: np.ndarray, random: np.random.Generator) -> dict[str, pa.Array]:
    """Six columns of categories, four of whole numbers and ten of decimals. Every other one is 10% blank."""
    columns = {}
    for index, values in enumerate(features.T):
        if index < 6:
            levels = (3, 5, 8, 12, 20, 40)[index]
            codes = np.searchsorted(np.quantile(values, np.arange(1, levels) / levels), values)
            values = np.array([f"v{code}" for code in random.permutation(levels)])[codes]
        elif index < 10:
            values = np.round(values * 10)
        blank = random.random(len(values)) < (0.1 if index % 2 else 0)
        columns[f"x{index}"] = pa.array(np.ascontiguousarray(values), mask=blank)
    return columns


def loans(rows: int, more_columns: int = 0, seed: int = 0) -> pa.Table:
    """As a business keeps them: an identifier, dates, text with few and many values, money and blanks."""
    random = np.random.default_rng(seed)

    def text(stem: str, values: int, blank: float = 0) -> tuple[np.ndarray, pa.Array]:
        codes = (values * random.random(rows) ** 2).astype(int)
        labels = pa.array([f"{stem} {code}" for code in range(values)])
        return np.sin(codes), labels.take(pa.array(codes, mask=random.random(rows) < blank))

    texts = {"region": text("Region", 12), "job": text("Job", 60, 0.08), "branch": text("Branch", 800)}
    days, age = random.integers(1500, size=rows), random.integers(18, 80, size=rows)
    income, amount = random.lognormal(10.5, 0.5, rows), random.lognormal(9, 0.7, rows)
    risk = sum(effect for effect, _ in texts.values()) / 2 + np.log(amount / income) + days / 1500 - age / 40
    columns = {
        "id": np.char.add("L", np.arange(seed * rows, (seed + 1) * rows).astype(str)),
        "opened": np.datetime64("2021-01-01") + days,
        **{name: cells for name, (_, cells) in texts.items()},
        "age": age,
        "income": pa.array(income.round(), mask=random.random(rows) < 0.1),
        "amount": amount.round(2),
        "rate": (9 + risk + random.normal(size=rows)).round(2),
        "approved": np.where(risk + random.normal(size=rows) < -1, "yes", "no"),
    }
    for index in range(more_columns):
        is_text = index % 5 == 0
        columns[f"x{index}"] = text("Level", 6, 0.05)[1] if is_text else random.normal(size=rows).round(3)
    return pa.table({**columns, "y": np.where(risk + random.logistic(size=rows) > 0, "bad", "good")})
