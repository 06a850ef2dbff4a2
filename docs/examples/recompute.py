"""Computes the tables of a run or a study from its CSV data alone, with pandas.

Usage: python recompute.py RESULTS OUT

It reads no figure that seed computed, and writes each table under seed's name for it.
"""

from __future__ import annotations

import itertools
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Row = dict[str, Any]
COVERAGE = ["statement", "branch", "path"]


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def positions(numbers: str) -> list[int]:
    return [int(number) - 1 for number in numbers.split()]


def chance(revealing: Any, drawn: int, pool: int) -> Any:
    """For each count of revealing tests, the chance that random tests include one."""
    steps = np.arange(pool)
    misses = np.cumprod(np.append(1, np.clip(pool - drawn - steps, 0, None) / (pool - steps)))
    return 1 - misses[np.minimum(revealing, pool)]


class Run:
    def __init__(self, folder: Path) -> None:
        self.data = data = folder / "seed-data"
        self.about = read(data / "run.csv").iloc[0]
        self.tests = read(data / "tests.csv")
        self.values = read(folder / "tests.csv").drop(columns=["test", "unit"])
        self.matrix = read(folder / "matrix.csv").drop(columns="test") == "1"
        self.faults = read(folder / "faults.csv")[["id", "class", "patch"]].set_index("id")
        self.draws, self.suites = read(data / "draws.csv"), read(data / "suites.csv")
        self.coverage = read(data / "coverage.csv")
        self.outside = read(data / "outside.csv") if (data / "outside.csv").exists() else None
        self.is_error = (self.tests.error_frame == "1").to_numpy()

    def requirements(self, suite: str) -> Iterator[Any]:
        """For each requirement of a criterion, the positions of the tests that meet it."""
        if suite in ("statement", "branch"):
            covered = self.coverage[self.coverage.kind == suite].set_index("class").covered
            items = self.tests[suite].map(covered.str.split()).explode().dropna()
            yield from items.groupby(items).groups.values()
        elif suite in self.tests:
            yield from self.tests.groupby(suite).groups.values()
        else:
            yield from ([at] for at in np.flatnonzero(self.is_error))
            for _, unit in self.tests[~self.is_error].groupby("unit"):
                values = self.values.loc[unit.index]
                names = list(values.columns[values.nunique() > 1]) or list(values.columns[:1])
                strength = min(2 if suite == "pairwise" else int(suite[0]), len(names))
                for some in itertools.combinations(names, strength):
                    counting = values[unit.negative.isin(["", *some])]
                    yield from counting.groupby(list(some)).groups.values()

    def tables(self, seed: str, faults: list[str]) -> dict[str, list[Row]]:
        """The tables that depend on which faults were drawn."""
        matrix = self.matrix[faults].to_numpy()
        pool, counts = len(matrix), matrix.sum(axis=0)
        detected, sampled = counts > 0, self.about["sampled"] == "1"
        # holds[f, g]: every test that reveals f reveals g too.
        holds = (matrix.T.astype(float) @ ~matrix == 0) & detected[:, None] & detected
        dominators = np.flatnonzero(detected & ~(holds & ~holds.T).any(axis=0))
        groups = np.unique(holds[dominators] & holds.T[dominators], axis=0)
        sizes = sorted({s * 10**p // 10 for p in range(9) for s in (10, 15, 20, 30, 50, 70)})
        sizes = [size for size in sizes if size < pool] + [pool]

        chosen = {"pool" if sampled else "exhaustive": [list(range(pool))]}
        for name, own in self.suites[self.suites.seed == seed].groupby("suite", sort=False):
            chosen[str(name)] = [positions(tests) for tests in own.tests]
        suites, curves, controls, sure = [], [], [], {}
        for at, (suite, repeats) in enumerate(chosen.items()):
            is_t_way = suite == "pairwise" or suite[1:] == "-way"
            is_listed = is_t_way or suite in ("statement", "branch")
            extra = np.zeros((0, len(faults)), dtype=bool)
            if self.outside is not None:
                extra = (self.outside[self.outside.suite == suite][faults] == "1").to_numpy()
            size = len(repeats[0]) + len(extra)
            held = [matrix[tests].sum(axis=0) + extra.sum(axis=0) for tests in repeats]
            # Each case: tests of the pool, how many of a suite's tests reveal each fault, a weight.
            cases = [(len(tests), k, 1 / len(held)) for tests, k in zip(repeats, held)]
            if suite in self.tests and not is_listed:
                odds = np.ones((1, len(faults)))
                for tests in self.requirements(suite):
                    share, zero = matrix[tests].mean(axis=0), np.zeros((1, len(faults)))
                    odds = np.vstack([odds * (1 - share), zero]) + np.vstack([zero, odds * share])
                cases = [(size, np.full(len(faults), k), odds[k]) for k in range(size + 1)]
            chances = np.sum([weight * (k > 0) for _, k, weight in cases], axis=0)
            found = sure[suite] = held[0] > 0
            if is_t_way or suite in self.tests:
                met = [matrix[tests].all(axis=0) for tests in self.requirements(suite)]
                sure[suite] = np.any(met, axis=0)
            is_known = not (sampled and is_t_way)
            by_repeat = [(k > 0).sum() for k in held if is_listed]
            random = chance(counts, min(size, pool), pool).sum()
            suites.append(
                {
                    "suite": suite,
                    "tests": size,
                    "reduction": None if sampled else 100 * (pool - size) / pool,
                    "found": found.sum(),
                    "expected": chances.sum(),
                    "consistent": sure[suite].sum() if is_known else None,
                    "inconsistent": (detected & ~sure[suite]).sum() if is_known else None,
                    "random": random,
                    "repeats": len(by_repeat) or None,
                    "fewest": min(by_repeat, default=None),
                    "most": max(by_repeat, default=None),
                    "dominators_found": sum(found[group].all() for group in groups),
                    "dominators_expected": sum(chances[group].min() for group in groups),
                }
            )
            for tests in sizes if len(chosen) > 1 else []:
                expected = 0.0
                for own_size, k, weight in cases:
                    whole, rest = own_size + len(extra), pool - own_size
                    cut = chance(k, min(tests, whole), whole)
                    filled = chance(counts, max(tests - whole, 0), rest)
                    expected += (weight * np.where(k > 0, cut, filled)).sum()
                name = suite if at else "random"
                curves.append({"suite": name, "tests": tests, "expected": expected})
            if is_t_way:
                controls.append(self.controls(matrix, repeats[0], suites[-1]))
        return {
            "suites": suites,
            "equal-size": curves,
            "error-frames": controls,
            "complementarity": list(overlaps(sure, detected.sum())),
        }

    def controls(self, matrix: Any, chosen: list[int], suite: Row) -> Row:
        by_errors = matrix[self.is_error].any(axis=0)

        def with_errors(parts: list[Any]) -> float:
            misses = 1.0 - by_errors
            for part in parts:
                misses *= 1 - chance(matrix[part].sum(axis=0), part[chosen].sum(), part.sum())
            return float((1 - misses).sum())

        units = [(self.tests.unit == name).to_numpy() for name in self.tests.unit.unique()]
        anywhere = with_errors([~self.is_error])
        per_unit = with_errors([unit & ~self.is_error for unit in units])
        return {name: suite[name] for name in ("suite", "tests", "random", "expected")} | {
            "error_frames": self.is_error.sum(),
            "errors_alone": by_errors.sum(),
            "errors_and_random": anywhere,
            "same_per_unit": per_unit,
            "effect_of_errors": anywhere - suite["random"],
            "effect_of_units": per_unit - anywhere,
            "effect_of_pairs": suite["expected"] - per_unit,
        }

    def unseen(self) -> Iterator[Row]:
        for suite in self.tests.filter(like="ou-").columns:
            sizes = self.tests[suite].value_counts()
            once, twice = (sizes == 1).sum(), (sizes == 2).sum()
            yield {"suite": suite, "classes": len(sizes), "once": once, "twice": twice} | {
                "unseen": once * (once - 1) / (2 * twice + 2),
                "chance_of_new": once / len(self.tests),
            }

    def pool(self) -> Row:
        row = {"app": self.about["subject"], "tests": len(self.tests)}
        row["faults"] = self.matrix.any().sum()
        for suite, name in zip(COVERAGE, ["statements", "branches", "paths"]):
            row[name] = len(list(self.requirements(suite))) if suite in self.tests else None
        row |= {f"all_{name}": self.about[name] for name in ("statements", "branches")}
        return row | {own["suite"][3:]: own["classes"] for own in self.unseen()}

    def coupling(self) -> Iterator[Row]:
        generated = self.matrix.loc[:, self.matrix.any() & (self.faults.patch != "yes")]
        for patch in self.faults.index[self.faults.patch == "yes"]:
            coupled = generated.columns[~generated[~self.matrix[patch]].any()]
            for number, faults in self.faults[self.faults.patch != "yes"].groupby("class"):
                count = faults.index.isin(coupled).sum()
                yield {"patch": patch, "class": number, "generated": len(faults), "coupled": count}


def overlaps(sure: dict[str, Any], faults: int) -> Iterator[Row]:
    by_outputs = [suite for suite in sure if suite.startswith("ou-")]
    for coverage, criterion in itertools.product([s for s in COVERAGE if s in sure], by_outputs):
        b, o = sure[coverage].sum(), sure[criterion].sum()
        both = (sure[coverage] & sure[criterion]).sum()
        yield {"coverage": coverage, "criterion": criterion, "faults": faults} | {
            "coverage_consistent": b,
            "coverage_inconsistent": faults - b,
            "ou_consistent": o,
            "ou_inconsistent": faults - o,
            "union": b + o - both,
            "intersection": both,
            "b_minus_o": b - both,
            "o_minus_b": o - both,
            "f_minus_union": faults - (b + o - both),
            "shared_percent": 100 * both / b if b else None,
            "extra_percent": 100 * (o - both) / b if b else None,
        }


def paired(differences: pd.Series[float], is_tested: bool) -> Row:
    """Student's interval, and Wilcoxon's signed-rank test, which is exact up to 200 pairs."""
    n, mean = len(differences), differences.mean()
    if n < 2 or not is_tested:
        return {"n": n, "difference": mean, "p": math.nan}
    # With t = sqrt(n - 1) tan(angle), Student's density is proportional to cos(angle)^(n - 2).
    angles = np.linspace(0, math.pi / 2, 200_001)
    areas = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (n - 2)))
    t = math.sqrt(n - 1) * math.tan(np.interp(0.95, areas / areas[-1], angles))
    margin = t * differences.std() / math.sqrt(n)
    signed = differences.round(9)[differences.round(9).abs() >= 0.05]
    ranks = signed.abs().rank()
    balance: float = (ranks * np.sign(signed)).sum()
    if len(ranks) > 200:
        p = math.erfc(abs(balance) / math.sqrt(2 * (ranks**2).sum()))
    else:
        odds = np.ones(1)
        for rank in ranks:
            odds = (np.pad(odds, (0, int(2 * rank))) + np.pad(odds, (int(2 * rank), 0))) / 2
        p = min(1, 2 * odds[: int(ranks.sum() - abs(balance)) + 1].sum())
    return {"n": n, "difference": mean, "low": mean - margin, "high": mean + margin} | {
        "effect": balance / max(ranks.sum(), 1),
        "p": p,
        "ties": n - len(signed),
    }


def comparisons(runs: pd.DataFrame, varied: set[tuple[str, str]]) -> Iterator[Row]:
    for setting, own in runs.groupby("setting", sort=False):
        names, apps = list(own.suite.unique()), list(own.app.unique())
        expected, random = (
            own.assign(share=100 * own[name] / own.seeded).pivot(
                index=["app", "seed"], columns="suite", values="share"
            )
            for name in ("expected", "random")
        )
        pairs = {(a, "random"): expected[a] - random[a] for a in names[1:]}
        pairs |= {(b, a): expected[b] - expected[a] for a, b in itertools.combinations(names, 2)}
        for app in [""] * (len(apps) > 1) + apps:
            rows = []
            for (suite, against), by_seed in pairs.items():
                some = (by_seed[app] if app else by_seed.groupby("app").mean()).dropna()
                row = {"app": app, "setting": setting, "suite": suite, "against": against}
                row["unit"] = "seed" if app else "subject"
                if len(some):
                    rows.append(row | paired(some, not app or (app, setting) in varied))
            rising = pd.Series([row["p"] for row in rows], dtype=float).dropna().sort_values()
            holm = (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1)
            yield from (row | {"p_holm": holm.get(at)} for at, row in enumerate(rows))


def of_run(run: Run) -> dict[str, list[Row]]:
    tables = run.tables(run.about["seed"], list(run.matrix.columns))
    classes = run.matrix.any().groupby(run.faults["class"]).agg(seeded="size", detected="sum")
    return tables | {
        "classes": [{"class": number, **dict(own)} for number, own in classes.iterrows()],
        "pool": [run.pool()],
        "unseen": list(run.unseen()),
        "coupling": list(run.coupling()),
    }


def of_study(folder: Path) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {"runs": [], "equal-size": [], "error-frames": []}
    varied, coupling = set(), []
    for _, subject in read(folder / "seed-data/subjects.csv").iterrows():
        run = Run(folder / subject["folder"])
        case = {"app": subject["app"], "setting": subject["setting"]}
        coupling += [case | row for row in run.coupling()]
        for seed, draw in run.draws.groupby("seed", sort=False):
            own = run.tables(str(seed), list(draw.fault))
            own["runs"] = [row | {"seeded": len(draw)} for row in own["suites"]]
            for name, rows in tables.items():
                rows += [case | {"seed": seed} | row for row in own[name]]
            if len(draw) < len(run.faults):
                varied.add((subject["app"], subject["setting"]))
    compared = comparisons(pd.DataFrame(tables["runs"]), varied)
    return tables | {"comparisons": list(compared), "coupling": coupling}


def main(folder: Path, out: Path) -> None:
    is_study = (folder / "seed-data/subjects.csv").exists()
    out.mkdir(parents=True, exist_ok=True)
    for name, rows in (of_study(folder) if is_study else of_run(Run(folder))).items():
        if rows:
            pd.DataFrame(rows).to_csv(out / f"{name}.csv", index=False)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
