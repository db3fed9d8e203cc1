from annotate.learning.splits import partition


def ids(entries):
    return {entry.case_id for entry in entries}


def test_a_small_study_trains_on_every_case(lab):
    cases = lab.label(5)
    split = partition(lab.study)
    assert ids(split.train) == {case.pk for case in cases}
    assert list(split.folds()) == []


def test_one_test_film_keeps_its_whole_patient_out_of_training(lab):
    lab.label(2)
    (labelled,) = lab.label(patient_key="dog", split="train")
    lab.film(patient_key="dog", split="test")
    for use_all in (False, True):
        assert ids(partition(lab.study, use_all=use_all).test) == {labelled.pk}


def test_use_all_trains_on_the_validation_split(lab):
    (case,) = lab.label(split="validation")
    assert ids(partition(lab.study).validation) == {case.pk}
    assert ids(partition(lab.study, use_all=True).train) == {case.pk}


def test_folds_hold_each_patient_out_once_with_all_their_films(lab):
    for patient in range(9):
        lab.label(2, patient_key=f"dog_{patient}")
    held_out = []
    for kept, out in partition(lab.study).folds():
        assert not {entry.patient for entry in kept} & {entry.patient for entry in out}
        held_out += out
    assert len(held_out) == len(ids(held_out)) == 18


def test_drawn_splits_do_not_move_as_a_study_grows(lab):
    lab.label(90)
    before = partition(lab.study)
    lab.label(20)
    after = partition(lab.study)
    assert before.validation
    assert before.test
    for name in ("train", "validation", "test"):
        assert ids(getattr(before, name)) <= ids(getattr(after, name))


def test_assisted_readings_train_but_never_score(lab):
    lab.label(12, mode="assisted")
    split = partition(lab.study)
    assert len(split.train) == 12
    assert list(split.folds()) == []
