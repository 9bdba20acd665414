"""Writes the PMML files in fixtures/, and rows.parquet with each maker's own predictions.

Run it in an environment of its own, with Java 17:

    pip install sklearn2pmml nyoka pyarrow pyspark2pmml "pyspark==4.1.*" "scikit-learn==1.7.*" "pandas<3"
    python tests/engine/importers/make_fixtures.py
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from nyoka import skl_to_pmml
from pyspark.ml import Pipeline as SparkPipeline
from pyspark.ml import classification, feature, functions, regression
from pyspark.sql import SparkSession
from pyspark2pmml import PMMLBuilder, spark_jars
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn2pmml import sklearn2pmml
from sklearn2pmml.pipeline import PMMLPipeline

FOLDER = Path(__file__).parent / "fixtures"
FULL, GAPPY = ["size", "visits"], ["size", "visits", "income"]


def table(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": random.normal(5, 2, rows).round(2),
            "visits": random.integers(0, 9, rows).astype(float),
            "income": random.gamma(4, 10, rows).round(1),
            "colour": random.choice(["red", "green", "dark blue", "grey"], rows),
            "region": random.choice(["north", "south", "west"], rows).astype(object),
        }
    )
    frame.loc[random.random(rows) < 0.15, "income"] = np.nan
    frame.loc[random.random(rows) < 0.15, "region"] = np.nan
    score = frame["size"] - frame.visits / 2 + frame.income.fillna(90) / 15 + random.normal(0, 1, rows)
    score += 3 * (frame.colour == "red") - 2 * (frame.colour == "grey") + 3 * (frame.region == "south")
    return frame.assign(amount=score.round(2), grade=pd.qcut(score, 3, ["low", "mid", "high"]).astype(str))


def scikit_trees():
    """By name: the pipeline, its columns, its target, and the options of its writer."""

    def classifier(**options):
        return DecisionTreeClassifier(max_leaf_nodes=14, random_state=0, **options)

    def regressor():
        return DecisionTreeRegressor(max_leaf_nodes=14, random_state=0)

    def encoding():
        regions = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
        numbers = make_pipeline(SimpleImputer(), StandardScaler())
        return ColumnTransformer(
            [
                ("colour", OneHotEncoder(), ["colour"]),
                ("region", regions, ["region"]),
                ("rest", numbers, GAPPY),
            ]
        )

    every = [*GAPPY, "colour", "region"]
    return {
        "jpmml-compact": ([classifier(class_weight={"low": 3, "mid": 1, "high": 1})], FULL, "grade", {}),
        "jpmml-blanks": ([classifier()], GAPPY, "grade", {"compact": False, "allow_missing": True}),
        "jpmml-pipeline": ([encoding(), classifier()], every, "grade", {}),
        "jpmml-flat": ([encoding(), regressor()], every, "amount", {"flat": True}),
        "nyoka-classes": ([classifier()], FULL, "grade", None),
        "nyoka-pipeline": ([SimpleImputer(), StandardScaler(), regressor()], GAPPY, "amount", None),
    }


def write_scikit(train):
    """By name, a function from rows to the maker's predictions and probabilities."""
    makers = {}
    for name, (steps, columns, target, options) in scikit_trees().items():
        path, named = str(FOLDER / f"{name}.pmml"), [(f"step{at}", step) for at, step in enumerate(steps)]
        fitted = (Pipeline if options is None else PMMLPipeline)(named).fit(train[columns], train[target])
        if options is None:
            skl_to_pmml(fitted, columns, target, path)
        else:
            fitted.configure(**options)
            sklearn2pmml(fitted, path)

        def predict(rows, fitted=fitted, columns=columns):
            if not hasattr(fitted, "classes_"):
                return fitted.predict(rows[columns]), None
            high = list(fitted.classes_).index("high")
            return fitted.predict(rows[columns]), fitted.predict_proba(rows[columns])[:, high]

        makers[name] = predict
    return makers


def write_spark(train):
    spark = SparkSession.builder.master("local[1]").config("spark.jars", spark_jars())
    spark = spark.config("spark.ui.enabled", False).config("spark.driver.host", "127.0.0.1").getOrCreate()
    columns, makers = [*FULL, "colour"], {}
    learned = spark.createDataFrame(train[[*columns, "amount", "grade"]].to_dict("records"))
    inputs = [
        feature.StringIndexer(inputCol="colour", outputCol="code"),
        feature.VectorAssembler(inputCols=[*FULL, "code"], outputCol="features"),
    ]
    for name, stages in {
        "spark-classes": [
            feature.StringIndexer(inputCol="grade", outputCol="label", stringOrderType="alphabetAsc"),
            classification.DecisionTreeClassifier(maxDepth=4),
        ],
        "spark-numbers": [regression.DecisionTreeRegressor(labelCol="amount", maxDepth=4)],
    }.items():
        fitted = SparkPipeline(stages=inputs + stages).fit(learned)
        PMMLBuilder(learned, fitted).buildFile(str(FOLDER / f"{name}.pmml"))

        def predict(rows, fitted=fitted):
            scored = fitted.transform(spark.createDataFrame(rows[columns].to_dict("records")))
            if "probability" not in scored.columns:
                return [row.prediction for row in scored.collect()], None
            found = scored.select("prediction", functions.vector_to_array("probability")).collect()
            return [("high", "low", "mid")[int(row[0])] for row in found], [row[1][0] for row in found]

        makers[name] = predict
    return makers


def near_the_cuts(rows):
    """Each cut that a file has on a plain column, and the doubles and 32-bit floats beside it."""
    text = "".join(path.read_text() for path in sorted(FOLDER.glob("*.pmml")))
    tests = re.findall(r'field="(?:\w+\()*(size|visits|income)\)*" operator="\w+" value="([^"]+)"', text)
    random, made = np.random.default_rng(2), []
    for column, cut in sorted(set(tests)):
        single = np.float32(cut)
        halfway = [(float(single) + float(np.nextafter(single, np.float32(way)))) / 2 for way in (-1e9, 1e9)]
        for value in (float(cut), *halfway):
            for near in (np.nextafter(value, -1e9), value, np.nextafter(value, 1e9)):
                made.append(rows.iloc[random.integers(len(rows))].to_dict() | {column: near})
    return pd.DataFrame(made)


if __name__ == "__main__":
    train = table(600, 0)
    makers = write_scikit(train) | write_spark(train)
    rows = table(150, 1)
    rows = pd.concat([rows, near_the_cuts(rows)], ignore_index=True)
    for name, predict in makers.items():
        rows[name], high = predict(rows)
        if high is not None:
            rows[f"{name} high"] = high
    rows.to_parquet(FOLDER / "rows.parquet", compression="zstd")
