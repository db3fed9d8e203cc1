import pytest
from django.core.management import CommandError

from annotate.cases.search import find_cases
from annotate.cases.table import apply_case_table, read_case_table
from morphometry.errors import InputError
from morphometry.formats.files import File
from tests.factories import make_case, make_study
from tests.imaging.files import dicom, noise, picture


def apply(study, text):
    table = read_case_table(File("cases.csv", text.encode()))
    return apply_case_table(study=study, table=table, actor=None)


def column(study, field):
    return list(study.cases.order_by("name").values_list(field, flat=True))


@pytest.fixture
def cases(study):
    return [make_case(study, name=name, metadata={"age": 1}) for name in ("001", "002", "Knee")]


@pytest.mark.usefixtures("cases")
@pytest.mark.parametrize(
    "text",
    [
        "case,patient,split,sex,weight\n001,0,train,F,31.5\n002,0,train,,\nKnee,1,test,male,8",
        "Our dogs\n\nFile name;Patient;Split;Gender;Weight (kg)\n"
        "1;0;Training;f;31,5\n002.jpg;0;TRAIN;-;n/a\n;;;;\nknee.DCM;1;Test;M;8\n",
    ],
)
def test_a_table_gives_patients_splits_and_metadata(study, text):
    assert apply(study, text).cases == 3

    first, second, third = column(study, "patient_key")
    assert first == second != third
    assert column(study, "split") == ["train", "train", "test"]
    assert column(study, "metadata") == [
        {"age": 1, "sex": "female", "weight": 31.5},
        {"age": 1},
        {"age": 1, "sex": "male", "weight": 8},
    ]
    assert find_cases(study, text="Weight = 31.5").get().name == "001"
    assert find_cases(study, text="age=1").count() == 3
    assert find_cases(study, text="sex=Male").get().name == "Knee"


def test_codes_and_dates_stay_text(study, cases):
    apply(study, "case,site,seen,implant\n001,007,1.12.2020,none")
    expected = {"age": 1, "site": "007", "seen": "1.12.2020", "implant": "none"}
    assert column(study, "metadata")[0] == expected


def test_a_word_among_numbers_is_pointed_out(study, cases):
    (warning,) = apply(study, "case,grade\n001,1\n002,2a\nKnee,3").warnings
    assert "row 3: this is not a number, so all of “grade” is kept as text" in warning


@pytest.mark.parametrize(
    "text", ['a"b=1', "a\\=x", "0=1", "regex=(", "a__in=1", "%=%", "=", "a.b[0]=nan", "'=1e999"]
)
def test_an_odd_search_finds_nothing(study, cases, text):
    assert not find_cases(study, text=text).exists()


def test_an_age_that_may_identify_is_pointed_out(study, cases):
    assert "ages over 90" in apply(study, "case,age\n001,104").warnings[0]


def test_one_label_is_two_patients_in_two_studies(study, cases):
    other = make_case(make_study(), name="001")
    for each in (study, other.study):
        apply(each, "case,patient\n001,1")
    assert column(study, "patient_key")[0] != column(other.study, "patient_key")[0]


@pytest.fixture
def films(add):
    for n, (patient, accession) in enumerate([("P1", "A1"), ("P1", "A2"), ("P2", "A3")]):
        add(str(n), dicom(noise(n), bits=8, PatientID=patient, AccessionNumber=accession))


@pytest.mark.usefixtures("films")
@pytest.mark.parametrize(
    ("text", "grades"),
    [
        ("Patient ID,grade\np1,4\nP9,5", [4, 4, None]),
        ("Accession Number,grade\nA2,4\nA3,5", [None, 4, 5]),
    ],
)
def test_rows_join_through_the_hash(study, text, grades):
    keys = column(study, "patient_key")
    apply(study, text)
    assert [metadata.get("grade") for metadata in column(study, "metadata")] == grades
    assert column(study, "patient_key") == keys


@pytest.mark.usefixtures("films")
def test_a_picture_can_join_a_dicom_patient(study, add):
    add("3", picture(noise(3)))
    apply(study, "case,patient\n3,P2")
    assert column(study, "patient_key")[3] == column(study, "patient_key")[2]


def test_an_id_that_two_institutions_use_is_refused(study, add):
    for n, institution in enumerate(["North", "South"]):
        add(str(n), dicom(noise(n), bits=8, PatientID="1", InstitutionName=institution))
    with pytest.raises(InputError, match="row 2: several institutions"):
        apply(study, "patient_id,grade\n1,4")


def test_identifying_columns_and_unmatched_rows_are_reported(study, cases):
    applied = apply(study, "case,Patient name,DOB,accession\n001,Secret,2001-01-01,A\n9,Secret,,B")
    assert column(study, "metadata")[0] == {"age": 1}
    assert "1 of the rows match no case (3)" in applied.warnings[0]
    assert "“Patient name”, “DOB”" in applied.warnings[1]


@pytest.mark.usefixtures("cases")
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("case,split\n001,train\n002,holdout", "row 3: split is “holdout”"),
        ("case,split\n001,train\n001,test", "row 3: is about the same case as row 2"),
        ("case,patient,split\n001,a,train\n002,a,test", "both train and test"),
        ("case,split\n001,train\n,test", "row 3: “case” is empty"),
        ("case,age\n001,4\n002,about 5", "row 3: age is “about 5”, which is not a number"),
        ("case,bmi\n001,4\n002,#DIV/0!", "row 3: a formula has failed"),
        ("case,split\n7,train", "nothing under “case” matches"),
        ("dog,split\n001,train", "no column named “case”"),
    ],
)
def test_a_bad_table_changes_nothing(study, text, cause):
    with pytest.raises(InputError, match=cause):
        apply(study, text)
    assert column(study, "split") == ["", "", ""]


def test_the_command_checks_the_table_before_any_image(study, folder, import_images):
    path = folder(
        {
            "a.png": picture(noise()),
            "bad.csv": b"case,split\na,x",
            "good.csv": b"case,split\na,test",
        }
    )
    with pytest.raises(CommandError, match=r"bad\.csv, row 2"):
        import_images(path, "--cases", path / "bad.csv")
    assert not study.cases.exists()

    import_images(path, "--cases", path / "good.csv")
    assert column(study, "split") == ["test"]


def test_usual_spellings_of_identifying_headers_are_withheld():
    withheld = (
        "Dog name,Owner's name,Owner phone,Phone number,E-mail address,Patient DOB,ZIP code,"
        "Medical record number,Hospital No,Microchip number,Forename"
    )
    content = f"case,{withheld},Breed name,Hospital\na,{'x,' * 11}Boxer,North"
    (row,) = read_case_table(File("cases.csv", content.encode())).rows
    assert row.metadata == {"breed_name": "Boxer", "hospital": "North"}
