import json
import re

import numpy as np
import pytest

from linsep.data import open_source
from linsep.errors import InputError
from linsep.features.labels import Labels
from linsep.features.plan import ColumnPlan


def labelled(labels):
    return "x,y\n" + "".join(f"{at % 3},{label}\n" for at, label in enumerate(labels))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["10", "9", "-1"], (-1, 9, 10)),
        (["1.0", "0.0"], (0.0, 1.0)),
        (["+1", "-1"], ("-1", "+1")),
        (["01", "02"], ("01", "02")),
        (["1", "1.0", "1", "2"], (1, 2)),
        (["yes ", " no", "yes"], ("no", "yes")),
        (["TRUE", "FALSE"], ("FALSE", "TRUE")),
        (["None", "mild"], ("None", "mild")),
        (["+", "-"], ("+", "-")),
    ],
)
def test_classes_are_spelled_as_in_the_file(learn, labels, classes):
    assert repr(learn(labelled(labels)).labels.classes) == repr(classes)


def test_letter_case_is_for_the_user_to_settle(learn):
    content = labelled(["yes", "yes ", "Yes", "no"])
    with pytest.raises(InputError, match=r"'Yes', 'yes'.*--label-case"):
        learn(content)
    merged = learn(content, label_case="merge")
    assert (merged.labels.classes, merged.y.tolist()) == (("no", "yes"), [1, 1, 1, 0])
    assert learn(content, label_case="keep").labels.classes == ("Yes", "no", "yes")


def test_rows_without_a_label_or_of_other_classes_are_counted(learn):
    data = learn(labelled(["a", "", "b", "?", "c", "a"]), classes=["C", "a"])
    assert (data.labels.classes, data.table.lines.tolist()) == (("a", "c"), [2, 6, 7])
    found = data.findings
    assert (found.rows, found.class_counts, found.unlabelled, found.other_classes) == (3, (2, 1), 2, 1)


@pytest.mark.parametrize(
    ("labels", "positive", "classes", "y"),
    [("abc", "a", ("not a", "a"), [1, 0, 0]), ("ab", "a", ("b", "a"), [1, 0]), ("01", "0", (1, 0), [1, 0])],
)
def test_the_positive_class_comes_last(learn, labels, positive, classes, y):
    data = learn(labelled(labels), positive=positive)
    assert (data.labels.classes, data.y.tolist()) == (classes, y)


TABLE = "Kind,size,weight\n" + "".join(f"{'ab'[at % 2]},{at * 7 % 40},{at / 7}\n" for at in range(40))


@pytest.mark.parametrize("label", ["kind", "KIND", 1, "1"])
def test_the_label_by_name_or_number(learn, label):
    data = learn(TABLE, label=label)
    assert (data.labels.column, data.findings.label_guessed) == ("Kind", False)


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({}, "'weight' has 40 different values that look like measurements.*--label: 'Kind'\\.$"),
        ({"label": "knid"}, "no column 'knid'.*--label: 'Kind'\\.$"),
        ({"label": 4}, "no column 4"),
        ({"label": 1, "drop": ["sise"]}, "--drop. Did you mean 'size'"),
        ({"label": 1, "features": ["kind"]}, "which is the label"),
        ({"label": 1, "positive": "c"}, "--positive names 'c'.*'a', 'b'"),
        ({"label": 1, "classes": ["a", "c"]}, "--classes names 'c'"),
        ({"label": 1, "classes": ["a"]}, "only one class"),
        ({"label": 1, "drop": [2, 3]}, "no column left"),
    ],
)
def test_a_wrong_choice_names_the_way_out(learn, selection, message):
    with pytest.raises(InputError, match=message):
        learn(TABLE, **selection)


def test_many_classes(learn):
    assert len(learn(TABLE, categorical="weight").labels.classes) == 40
    with pytest.raises(InputError, match="more than 2,000"):
        learn(labelled(range(2001)), categorical="y")


def test_a_guessed_label_comes_with_the_other_candidates(learn):
    found = learn("a,x,b\n" + "p,0.5,u\nq,0.25,v\np,0.75,u\nq,0.1,u\n").findings
    assert (found.label_guessed, found.label_candidates) == (True, ("a",))


def test_stored_labels_apply_to_a_test_file(learn, write):
    data = learn(labelled("abcd"), classes=["a", "b", "c"], positive="b")
    labels = Labels.from_dict(json.loads(json.dumps(data.labels.to_dict())))
    assert labels == data.labels

    def apply(content, column=None):
        return labels.apply(open_source(write(content), plan=data.plan).read(), data.plan, column)

    test = apply("Y,x\nc,1\nd,1\nb,1\n,1\n")
    assert (test.y.tolist(), test.table.lines.tolist(), test.unlabelled, test.other_classes) == (
        [0, 1],
        [2, 4],
        1,
        1,
    )
    assert apply("x,truth\n1,b\n", "truth").y.tolist() == [1]
    with pytest.raises(InputError, match=r"line 3: .*labels 'b\.', 'e'"):
        apply("x,y\n1,a\n1,b.\n1,e\n")
    with pytest.raises(InputError, match="no label column 'y'"):
        apply("x\n1\n")


def test_the_labels_of_a_model_fitted_on_arrays(write):
    plan, labels = ColumnPlan.for_matrix(2), Labels.for_classes(np.array([-1.0, 1.0]))
    assert labels.apply(open_source(write("1,2,+1\n3,4,-1\n"), plan=plan).read(), plan).y.tolist() == [1, 0]


@pytest.mark.parametrize(
    "damage", [{"classes": []}, {"classes": [1, 1]}, {"codes": {"a": 2}}, {"codes": []}, {"column": 3}]
)
def test_damaged_labels_are_refused(damage):
    with pytest.raises(InputError, match="labels cannot be read"):
        Labels.from_dict(Labels.for_classes("ab").to_dict() | damage)


def test_labels_that_spell_one_number_are_told_of(learn):
    content = "x,y\n1,1.1\n2,1.1\n3,1.10\n4,2\n5,2\n6,2\n"
    found = learn(content).findings
    assert found.class_counts == (3, 3)
    assert re.search("'1.1' and '1.10'.*--categorical 'y'", *found.notes)
    assert learn(content, categorical="y").findings.class_counts == (2, 1, 3)


def test_labels_that_differ_from_training_by_a_full_stop_can_be_merged(learn, write):
    new = open_source(write("x,y\n1,low.\n2,High\n", "new.csv")).read()
    data = learn("x,y\n1,low\n2,high\n")
    with pytest.raises(InputError, match="train with --label-case merge"):
        data.labels.apply(new, data.plan)
    data = learn("x,y\n1,low\n2,high\n", label_case="merge")
    assert data.labels.apply(new, data.plan).y.tolist() == [1, 0]
