"""Rule lists: what they mean, their JSON file, their C header, and learning them."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest

from tlrl_embedded import Axis
from tlrl_embedded.rules.c_header import as_c_header
from tlrl_embedded.rules.covering import learn_rules
from tlrl_embedded.rules.document import MAX_MEBIBYTES, Document
from tlrl_embedded.rules.rule_list import COMPARISONS, NOT_SEEN, SEEN, Clause, ListRule, RuleList
from tlrl_embedded.rules.wording import as_text

AXES = [Axis("distance", 0, 1, 4, unseen=-1, unit="m"), Axis("neck", -1, 1, 5)]
RULES = RuleList(
    AXES,
    ["toward", "away", "turn left", "wait"],
    [
        ListRule((Clause(0, "<", 0.3),), 1),
        ListRule((Clause(0, NOT_SEEN), Clause(1, ">=", 0)), 2),
        ListRule((Clause(0, SEEN),), 0),
    ],
    otherwise=3,
)
AWKWARD = [
    "a */ b /* c",
    "end\\",
    "new\nline??/",
    "距離",
    "a b",
    "a_b",
    "x < 3",
    "x",
    " is seen",
    "{0} %s\x1b",
]
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2"]
DRIVER = """
#include <stdio.h>
#include "rules.h"
int main(void) {
    float state[TLRL_AXES];
    while (fread(state, sizeof state, 1, stdin))
        putchar(tlrl_rules_act(state));
    return 0;
}
"""


def needs(compiler):
    missing = not shutil.which(compiler) and os.environ.get("CI") != "true"
    return pytest.mark.skipif(missing, reason=f"needs {compiler}")


@pytest.fixture
def awkward():
    """Every kind of test, with thresholds that 32 bits cannot hold, over names that resemble code."""
    random = np.random.default_rng(0)
    axes = [Axis(name, -1, 1, 3, [None, -1, 0.1][i % 3], unit="*/ m") for i, name in enumerate(AWKWARD)]

    def clause():
        axis = int(random.integers(len(axes)))
        test = str(random.choice([*COMPARISONS, *([SEEN, NOT_SEEN] if axes[axis].unseen else [])]))
        value = float(random.choice([0, 1e-40, 1 / 3, -0.7, 0.47, random.uniform(-1, 1)]))
        return Clause(axis, test, value if test in COMPARISONS else 0)

    rules = [ListRule((clause(), clause(), clause()), i % 9) for i in range(19)]
    return RuleList(axes, AWKWARD, rules, otherwise=9)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "rules.json").write_bytes(text.encode(encoding))
        return Document.read(tmp_path / "rules.json").rule_list()

    return read


def json_of(rules):
    return Document.of(rules, task="guidance").as_json()


def test_the_first_rule_that_fits_decides_and_no_comparison_holds_for_the_unseen():
    states = [(0.29, 0), (0.3, 0), (-1, 0), (-1, -0.1), (-2, 0)]
    assert [RULES.actions[RULES.act(s)] for s in states] == ["away", "toward", "turn left", "wait", "away"]
    for bad in [(np.nan, 0), (0, np.inf), (0,)]:
        with pytest.raises(ValueError, match="finite number for each"):
            RULES.act(bad)


def test_the_text_has_names_and_units():
    assert as_text(RULES).splitlines() == [
        "1. if distance < 0.3 m then away",
        "2. if distance is not seen and neck >= 0 then turn left",
        "3. if distance is seen then toward",
        "4. otherwise wait",
    ]


def test_awkward_names_stay_text(awkward, read):
    assert read(json_of(awkward)) == awkward
    lines = as_text(awkward).splitlines()
    assert len(lines) == 20
    assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_and_typed_loosely_means_the_same(read, encoding):
    text = json_of(RULES).replace("distance < 0.3 m", " distance<.30").replace("is not seen", " IS not seen ")
    assert read(text.replace("\n", "\r\n"), encoding) == RULES


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("distance < 0.3", "distanse < 0.3", "rule 1: .*did you mean 'distance'"),
        ("distance is seen", "Distance is seen", "rule 3: .*did you mean 'distance'"),
        ('"then": "away"', '"then": "awya"', "did you mean 'away'"),
        ('"then": "away"', '"than": "away"', "did you mean 'then'"),
        ('"then": "away"', '"then": "away", "then": "wait"', "'then' appears twice"),
        ('"then": "away"', '"then": 1', "write it as"),
        ('"otherwise": "wait"', '"otherwise": "wiat"', "did you mean 'wait'"),
        ('"otherwise": "wait",', "", "otherwise: Field required"),
        ('"otherwise"', '"otherwize"', "did you mean 'otherwise'"),
        ('"unseen"', '"unsen"', "did you mean 'unseen'"),
        ("0.3 m", "30 cm", "is in 'm'"),
        ("0.3 m", "0,3 m", "as in 0.25"),
        ("0.3 m", "0.3 m and neck > 0", "quotes of its own"),
        ("0.3 m", "1e39", "too large"),
        ("0.3 m", "nan", "cannot read"),
        ("< 0.3", "=< 0.3", "cannot read"),
        ("< 0.3", "== -1", "write 'distance is not seen'"),
        ("< 0.3", "<= -1", "write 'distance is not seen'"),
        ("neck >= 0", "neck is seen", "always seen"),
        ('["distance is seen"]', "[]", "1 to 64 conditions"),
        ('"version": 1', '"version": 2', "version 2"),
        ('"toward"}', '"toward"},', "line [89]"),  # From 3.13 Python points at the comma.
        ("tlrl-rules", "other", "lacks"),
    ],
)
def test_a_slip_is_named(read, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(json_of(RULES).replace(old, new))


def test_limits(read):
    values = json.loads(json_of(RULES))
    for text, message in [
        (json.dumps(values | {"rules": values["rules"] * 400}), "at most 999"),
        (" " * ((MAX_MEBIBYTES << 20) + 1), "too large"),
        ("[" * 100_000, "cannot be read"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(text)


@needs("gcc")
def test_the_header_agrees_with_python_on_100000_states(awkward, tmp_path):
    (tmp_path / "rules.h").write_text(as_c_header(awkward), encoding="utf-8")
    (tmp_path / "main.c").write_text(DRIVER)
    subprocess.run(["gcc", *STRICT, "main.c", "-o", "main"], cwd=tmp_path, check=True)

    random = np.random.default_rng(1)
    states = random.uniform(-1.2, 1.2, (100_000, len(awkward.axes)))
    for axis, column in enumerate(states.T):
        at = np.array([-1, 0.1, *(c.value for r in awkward.rules for c in r.conditions if c.axis == axis)])
        near = [np.nextafter(at.astype(kind), kind(way)) for kind in (np.float32, float) for way in (-9, 9)]
        chosen = random.random(len(column)) < 0.7
        column[chosen] = random.choice(np.concatenate([at, at.astype(np.float32), *near]), chosen.sum())
    broken = np.outer([np.nan, np.inf, -np.inf], np.ones(len(awkward.axes)))
    data = np.vstack([states, broken]).astype(np.float32).tobytes()
    answers = subprocess.run([tmp_path / "main"], input=data, capture_output=True, check=True).stdout

    expected = [awkward.act(state) for state in states.tolist()]
    assert np.frombuffer(answers, np.int8).tolist() == [*expected, -1, -1, -1]
    assert set(expected) == set(range(10))


@needs("avr-gcc")
@pytest.mark.parametrize("language", [["-x", "c"], ["-x", "c++", "-std=c++11"]])
def test_the_header_compiles_for_an_arduino(awkward, tmp_path, language):
    (tmp_path / "rules.h").write_text(as_c_header(awkward), encoding="utf-8")
    (tmp_path / "main.c").write_text(
        '#include "rules.h"\nfloat state[TLRL_AXES];\nint main(void) { return tlrl_rules_act(state); }\n'
    )
    options = STRICT[1:] if "c++" in language else STRICT
    subprocess.run(["avr-gcc", "-mmcu=atmega328p", *options, *language, "main.c"], cwd=tmp_path, check=True)


def learned(states, merits, most_rules):
    return learn_rules(AXES, RULES.actions, np.float32(states), np.float32(merits), most_rules, [0, 1])


def test_a_known_list_is_found_again_within_its_budget():
    random = np.random.default_rng(2)
    states = random.uniform([0, -1], [1, 1], (4000, 2))
    states[random.random(4000) < 0.3, 0] = -1
    truth = np.array([RULES.act(state) for state in states])
    rules = learned(states[:2000], np.eye(4)[truth[:2000]], 20)
    assert len(rules) <= 5
    assert np.mean([rules.act(state) for state in states[2000:]] == truth[2000:]) > 0.98
    assert [len(learned(states, np.eye(4)[truth], most)) for most in (1, 2, 3)] == [1, 2, 3]


def test_a_scarce_rule_goes_where_most_is_at_stake():
    states = [(0.1, 0)] * 10 + [(0.5, 0)] * 100 + [(0.9, 0)] * 50
    merits = [(0, 20, 0, 0)] * 10 + [(5, 0, 0, 0)] * 100 + [(0, 0, 1, 0)] * 50
    rules = learned(states, merits, 2)
    assert [rules.act((distance, 0)) for distance in (0.1, 0.5, 0.9)] == [1, 0, 0]


def test_states_that_nothing_tells_apart_give_one_rule():
    assert as_text(learned([(-1, 0)] * 3, np.eye(4)[[2, 2, 1]], 20)) == "1. otherwise turn left\n"
