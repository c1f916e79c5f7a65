import pyarrow as pa
import pytest
from pyarrow import parquet

from hitmiss.io.formats import open_table


@pytest.mark.parametrize(("dictionary", "hashed"), [(False, ["label"]), (True, ["label", "id"])])
def test_long_texts_that_were_stored_plain_are_not_hashed(tmp_path, dictionary, hashed):
    columns = {"label": ["a", "b"] * 20_000, "id": [f"{n:032d}" for n in range(40_000)]}
    parquet.write_table(pa.table(columns), tmp_path / "p.parquet", use_dictionary=dictionary)
    batches = list(open_table(tmp_path / "p.parquet").batches(list(columns)))
    for name, values in columns.items():
        assert [v for batch in batches for v in batch.columns[name].to_pylist()] == values
        assert pa.types.is_dictionary(batches[0].columns[name].type) == (name in hashed)
