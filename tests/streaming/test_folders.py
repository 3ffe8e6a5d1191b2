import pytest

import linsep
from linsep.data import open_source


@pytest.mark.parametrize("first_rows", [0, 3])
def test_a_first_file_with_few_rows_does_not_hide_the_size_of_a_folder(frame, tmp_path, first_rows):
    frame[:first_rows].write_parquet(tmp_path / "part-0.parquet")
    frame.write_parquet(large := tmp_path / "part-1.parquet")
    assert open_source(tmp_path).memory_estimate == pytest.approx(
        open_source(large).memory_estimate, rel=0.01
    )


def test_files_of_no_bytes_in_a_folder_are_passed_over(frame, tmp_path):
    (tmp_path / "part-0").touch()
    (tmp_path / "part-2").touch()
    with pytest.raises(linsep.InputError, match="part-0 is empty"):
        open_source(tmp_path)
    frame[:100].write_csv(tmp_path / "part-1")
    assert len(open_source(tmp_path).read()) == 100


def test_a_folder_of_folders_is_explained(frame, tmp_path):
    for year in "2023", "2024":
        frame[:100].write_parquet(tmp_path / year / "rows.parquet", mkdir=True)
    with pytest.raises(linsep.InputError, match="folders inside it are not searched"):
        open_source(tmp_path)
