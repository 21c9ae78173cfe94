import random

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris

from tlrl_embedded.rules import C45

IRIS_TREE = """\
petal width <= 0.6: setosa (50)
petal width > 0.6
|   petal width <= 1.7
|   |   petal length <= 4.9: versicolor (48/1)
|   |   petal length > 4.9
|   |   |   petal width <= 1.5: virginica (3)
|   |   |   petal width > 1.5: versicolor (3/1)
|   petal width > 1.7: virginica (46/1)"""

# Quinlan's golf days: outlook, temperature, humidity, windy.
WEATHER = [
    *[["sunny", *day] for day in ((85, 85, 0), (80, 90, 1), (72, 95, 0), (69, 70, 0), (75, 70, 1))],
    *[["overcast", *day] for day in ((83, 86, 0), (64, 65, 1), (72, 90, 1), (81, 75, 0))],
    *[["rainy", *day] for day in ((70, 96, 0), (68, 80, 0), (65, 70, 1), (75, 80, 0), (71, 91, 1))],
]
PLAY = ["yes" if letter == "y" else "no" for letter in "nnnyyyyyyyynyn"]
WEATHER_TREE = """\
outlook = overcast: yes (4)
outlook = rainy
|   windy = 0: yes (3)
|   windy = 1: no (2)
outlook = sunny
|   humidity <= 75.0: yes (2)
|   humidity > 75.0: no (3)"""


def noisy_table(count):
    draw = random.Random(0).random
    rows = [
        [round(draw(), 2), round(draw(), 2), "abc"[int(3 * draw())], "uvwxyz"[int(6 * draw())]]
        for _ in range(count)
    ]
    return rows, [int(3 * draw()) if draw() < 0.3 else (x > y) + (p == "a" or q < "w") for x, y, p, q in rows]


def test_iris_gives_j48s_tree():
    iris = load_iris()
    species = iris.target_names[iris.target]
    tree = C45().fit(iris.data, species)
    assert tree.describe([name.removesuffix(" (cm)") for name in iris.feature_names]) == IRIS_TREE
    assert tree.n_leaves == 5
    assert (tree.predict(iris.data) != species).sum() == 3


def test_the_weather_gives_the_textbooks_tree_of_nominal_and_numeric_tests():
    tree = C45(nominal=[3]).fit(WEATHER, PLAY)
    assert tree.describe(["outlook", "temperature", "humidity", "windy"]) == WEATHER_TREE
    assert tree.predict(WEATHER).tolist() == PLAY


# Leaves and training errors as Weka 3.6.14 prints them with no options, -S, -U and -C 0.05 -M 5.
@pytest.mark.parametrize(
    ("settings", "digits", "noisy"),
    [
        ({}, (96, 48), (103, 374)),
        ({"subtree_raising": False}, (95, 50), (109, 371)),
        ({"prune": False}, (98, 48), (174, 343)),
        ({"confidence": 0.05, "min_leaf": 5}, (61, 103), (62, 430)),
    ],
)
def test_pruning_matches_j48(settings, digits, noisy):
    for (rows, labels), expected in ((load_digits(return_X_y=True), digits), (noisy_table(2000), noisy)):
        tree = C45(**settings).fit(rows, labels)
        assert (tree.n_leaves, (tree.predict(rows) != labels).sum()) == expected


def with_gaps(rows, share, mark="?"):
    draw = random.Random(1).random
    return [[mark if draw() < share else value for value in row] for row in rows]


@pytest.mark.parametrize("mark", ["?", " ?", None, np.nan])
def test_a_day_with_no_outlook_goes_down_every_branch_as_in_quinlans_book(mark):
    days = [[mark, *day[1:]] if day == ["overcast", 72, 90, 1] else day for day in WEATHER]
    tree = C45(nominal=[3]).fit(days, PLAY)
    # Of the other 13 days, 3 are overcast, 5 rainy and 5 sunny. The tree and the answers are J48's.
    leaves = [(rule.then, rule.weight, rule.errors) for rule in tree.rules().rules]
    assert leaves == [
        ("yes", pytest.approx(3 + 3 / 13), 0),
        ("yes", 3, 0),
        ("no", pytest.approx(2 + 5 / 13), pytest.approx(5 / 13)),
        ("yes", 2, 0),
        ("no", pytest.approx(3 + 5 / 13), pytest.approx(5 / 13)),
    ]
    questions = [[mark, 70, humidity, windy] for humidity in (70, 90, mark) for windy in (0, 1)]
    questions += [["sunny", 70, mark, 0], ["rainy", 70, 70, mark], [mark] * 4]
    assert " ".join(tree.predict(questions)) == "yes yes yes no yes no no yes yes"
    assert tree.rules().match(["sunny", 70, mark, 0]) is None
    assert tree.rules().match(["overcast", 70, mark, 0]).then == "yes"


# Weka 3.6.14's leaves, its errors on the same rows with more values missing, and its first answers for those.
@pytest.mark.parametrize(
    ("settings", "leaves", "errors", "answers"),
    [
        ({}, 31, 431, "0211112111110111111001101112111121111211"),
        ({"prune": False}, 42, 431, "0211112111110111111001101112111121111211"),
        ({"confidence": 0.05, "min_leaf": 5}, 31, 436, "0211001111110110111001001112111111111211"),
    ],
)
def test_missing_values_match_j48(settings, leaves, errors, answers):
    rows, labels = noisy_table(1000)
    tree = C45(**settings).fit(with_gaps(rows, 0.15), labels)
    given = tree.predict(with_gaps(rows, 0.4))
    assert (tree.n_leaves, (given != labels).sum(), "".join(map(str, given[:40]))) == (
        leaves,
        errors,
        answers,
    )


# Weka 3.6.14's leaves and training errors.
@pytest.mark.parametrize(("raising", "expected"), [(True, (116, 84)), (False, (115, 83))])
def test_subtree_raising_with_missing_values_matches_j48(raising, expected):
    rows, labels = load_digits(return_X_y=True)
    rows = np.array(with_gaps(rows, 0.05, np.nan))
    tree = C45(subtree_raising=raising).fit(rows, labels)
    assert (tree.n_leaves, (tree.predict(rows) != labels).sum()) == expected


def test_rows_with_no_class_and_columns_with_no_value_teach_nothing():
    rows = [[*day, "?"] for day in [*WEATHER, *WEATHER[:3]]]
    tree = C45(nominal=[3]).fit(rows, [*PLAY, "?", None, np.nan])
    assert tree.describe(["outlook", "temperature", "humidity", "windy", "mood"]) == WEATHER_TREE
    assert tree.predict([[*day, "glad"] for day in WEATHER]).tolist() == PLAY


def test_a_weight_counts_as_that_many_rows():
    rows, labels = noisy_table(400)
    weights = np.random.default_rng(0).integers(4, size=400)
    repeated = C45().fit(np.array(rows, dtype=object).repeat(weights, axis=0), np.repeat(labels, weights))
    assert (
        C45().fit(rows, labels, weights).describe()
        == repeated.describe()
        != C45().fit(rows, labels).describe()
    )
    assert C45().fit([[0], [0], [0]], ["a", "a", "b"], [1.5, 1.5, 3.25]).describe() == ": b (6.25/3)"


def test_merging_equal_rows_changes_nothing():
    rng = np.random.default_rng(0)
    rows = rng.integers(-3, 4, (3000, 2))
    labels = (rows.sum(axis=1) + rng.normal(size=3000) > 0) + (rows[:, 0] > 1) * 1
    merged, apart = C45().fit(rows, labels), C45().fit(rows / 2, labels)
    assert merged.n_leaves == apart.n_leaves > 5
    assert (merged.predict(rows) == apart.predict(rows / 2)).all()


def test_exactly_one_rule_fits_each_row_and_it_agrees_with_the_tree():
    rows, labels = noisy_table(500)
    tree = C45().fit(rows, labels)
    rules = tree.rules().rules
    assert [[rule.then for rule in rules if rule.fits(row)] for row in rows] == tree.predict(rows)[
        :, None
    ].tolist()
    assert sum(rule.weight for rule in rules) == 500


def test_on_an_unseen_category_the_tree_gives_the_majority_and_the_engine_any_action():
    tree, foggy, rng = C45().fit(WEATHER, PLAY), ["foggy", 70, 70, 0], np.random.default_rng(0)
    rules = tree.rules()
    assert tree.predict([foggy]) == ["yes"]
    assert {rules.infer(foggy, rng) for _ in range(50)} == {"yes", "no"}
    assert {rules.infer(WEATHER[0], rng) for _ in range(50)} == {"no"}
    strays = np.mean([rules.infer(WEATHER[0], rng, 0.4) == "yes" for _ in range(2000)])
    assert strays == pytest.approx(0.2, abs=0.03)


def test_a_tree_deeper_than_pythons_stack():
    rows, labels = np.arange(1500)[:, None], np.arange(1500) % 2
    tree = C45().fit(rows, labels, np.full(1500, 1000))
    assert tree.n_leaves == len(tree.rules().rules) == 1500
    assert max(line.count("|") for line in tree.describe().splitlines()) > 1000
    assert (tree.predict(rows) == labels).all()


@pytest.mark.parametrize(("low", "high"), [(1, np.nextafter(1, 2)), (-1.7e308, 1.7e308), (0, 5e-324)])
def test_any_two_numbers_can_be_told_apart(low, high):
    tree = C45().fit([[low]] * 5 + [[high]] * 5, [0] * 5 + [1] * 5)
    assert tree.predict([[low], [high]]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([], []), "shape"),
        ((np.empty((0, 2)), []), "no rows"),
        (([1, 2], [0, 1]), "rows of attributes"),
        (([[1, 2], [3]], [0, 1]), "equally long"),
        (([[1], [2]], [0]), "one class for each"),
        (([[1, 2], [3, np.inf]], [0, 1]), "column 1 .* inf"),
        (([["?"], [1], ["n/a"]], [0, 1, 0]), "'n/a'"),
        (([[1j], [2j]], [0, 1]), "1j"),
        (([["a"], [2]], [0, 1]), "all text or all numbers"),
        (([[1], [2]], [0, np.inf]), "y holds"),
        (([[1], [2]], ["?", None]), "no class"),
        ((np.zeros((20_000, 1)), np.arange(20_000)), "limit"),
        (([[1], [2]], [0, 1], [1]), "sample_weight"),
        (([[1], [2]], [0, 1], [1, -1]), "sample_weight"),
        (([[1], [2]], [0, 1], [1, np.nan]), "sample_weight"),
        (([[1], [2]], [0, 1], [0, 0]), "sample_weight"),
        ((WEATHER, PLAY, [1 / 14] * 14), "scale them up"),
    ],
)
def test_bad_examples_are_refused_and_the_old_tree_stays(arguments, cause):
    tree = C45().fit(WEATHER, PLAY)
    with pytest.raises(ValueError, match=cause):
        tree.fit(*arguments)
    assert tree.n_leaves == 5


def test_bad_settings_and_questions_are_refused():
    for settings in (
        {"confidence": 0.9},
        {"min_leaf": 0},
        {"nominal": 1},
        {"nominal": [-1]},
        {"nominal": [4]},
    ):
        with pytest.raises(ValueError, match=next(iter(settings))):
            C45(**settings).fit(WEATHER, PLAY)
    with pytest.raises(ValueError, match="call fit"):
        C45().predict(WEATHER)
    with pytest.raises(ValueError, match="4 attributes, not 2"):
        C45().fit(WEATHER, PLAY).predict([["sunny", 1]])
