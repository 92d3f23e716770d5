import pytest

from patmine import InputError, ReadRequest, Registry
from patmine.data.reader import choose_reader
from patmine_readers import Csv, Mcts4dm


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "properties.csv").write_text('"size"\t"colour"\n1.5\tred\n2\tblue\n')
    (tmp_path / "qualities.csv").write_bytes(b"good\tnew\r\n1\t0\r\n0\t0\r\n")
    return tmp_path


def get_reader_class(source):
    return type(choose_reader(source, Registry()))


@pytest.mark.parametrize("name", ["", "properties.csv"])
def test_file_pair_gives_attributes_and_labels(directory, to_lists, name):
    assert get_reader_class(directory / name) is Mcts4dm
    dataset = Mcts4dm().read(directory / name, ReadRequest(ignore=("new",)))
    assert to_lists(dataset) == {"size": [1.5, 2], "colour": ["red", "blue"], "good": [1, 0]}
    assert dataset.labels == ("good",)
    assert dataset.files == (directory / "properties.csv", directory / "qualities.csv")


def test_labels_option_selects_another_file(directory):
    labels_path = (directory / "qualities.csv").rename(directory / "other.tsv")
    assert get_reader_class(directory / "properties.csv") is Csv
    assert Mcts4dm(labels=labels_path).read(directory, ReadRequest()).labels == ("good", "new")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("good\n1\n", "has 1 rows but .* has 2"),
        ("good\n1\n2\n", "line 3: '2' in column 'good' is not 0 or 1"),
        ("size\n1\n0\n", "both named 'size'"),
    ],
)
def test_invalid_labels_raise_with_the_cause(directory, labels, message):
    (directory / "qualities.csv").write_text(labels)
    with pytest.raises(InputError, match=message):
        Mcts4dm().read(directory, ReadRequest())
