import json

from hypothesis import given, settings
from hypothesis import strategies as st

from fitscope import InputError, Table, read_table

TOKENS = [*',,,;;\t\t|  \n\n\n\r""\'#?.-%$\\', "1", "2", "0", "1,5", "1,234", "2.5", "1e999", "NA"]
TOKENS += ["a", "b", "true", "inf", "是", "é", "\ufeff", "\u00a0", "\x0c", "Total", "9" * 25, "(m)"]
TOKENS += ["2020-01-02", "3/4/20", "1.100", "Mean", "c", "class", "1:2", "1e-320", "1e308"]
fragments = st.lists(st.sampled_from(TOKENS), max_size=40).map("".join)
cells = st.lists(st.sampled_from(TOKENS), max_size=2).map("".join)
grids = st.builds(
    lambda rows, delimiter: "\n".join(map(delimiter.join, rows)),
    st.lists(st.lists(cells, min_size=3, max_size=3), max_size=6),
    st.sampled_from(",;\t "),
)
encoded = st.builds(str.encode, fragments | grids, st.sampled_from(["utf-8", "utf-16", "gb18030"]))


@settings(max_examples=400)
@given(st.binary(max_size=200) | encoded)
def test_any_bytes_give_a_table_that_round_trips_through_json_or_an_input_error(content):
    try:
        table = read_table(content)
    except InputError as error:
        assert str(error)
        return
    serialized = json.loads(json.dumps(table.to_json(), allow_nan=False))
    assert repr(table)
    assert Table.from_json(serialized).to_json() | {"notes": []} == serialized | {"notes": []}
