import pytest

from patmine import ReadRequest
from patmine_readers import Arff, Csv

# Rows, numeric columns, nominal columns.
SHAPES = {
    "abalone.csv": (4177, 8, 1),
    "adult.csv": (48842, 6, 9),
    "autos.csv": (205, 16, 10),
    "balance.csv": (625, 4, 1),
    "breast_tissue.csv": (106, 9, 1),
    "breastcancer.csv": (699, 10, 0),
    "cal500.csv": (502, 242, 0),
    "cmc.csv": (1473, 10, 0),
    "credit-g.csv": (1000, 7, 14),
    "credit.csv": (690, 6, 10),
    "dermatology.csv": (366, 35, 0),
    "diabetes.csv": (442, 11, 0),
    "emotions.csv": (593, 78, 0),
    "glass.csv": (214, 10, 0),
    "haberman.csv": (306, 4, 0),
    "ionosphere.csv": (351, 35, 0),
    "iris.csv": (150, 4, 1),
    "mushroom.csv": (8124, 0, 23),
    "nursery.csv": (12960, 0, 9),
    "planted.csv": (5000, 11, 0),
    "sonar.csv": (208, 60, 1),
    "tictactoe.csv": (958, 1, 9),
    "titanic.tsv": (156, 7, 5),
    "wdbc.csv": (569, 30, 1),
}


@pytest.mark.parametrize("name", SHAPES)
def test_reference_table_has_expected_column_types(reference_data, name):
    dataset = Csv().read(reference_data / "tables" / name, ReadRequest())
    types = [column.type for column in dataset.columns]
    assert (dataset.rows, types.count("numeric"), types.count("nominal")) == SHAPES[name]


def test_arff_equals_its_csv(reference_data, to_lists):
    path = reference_data / "tables" / "credit-g.arff"
    expected = to_lists(Csv().read(path.with_suffix(".csv"), ReadRequest()))
    assert to_lists(Arff().read(path, ReadRequest())) == expected
