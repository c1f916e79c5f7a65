import pandas as pd

import hitmiss as hm


def test_a_column_named_as_its_role_is_not_said_twice():
    rows = pd.DataFrame({"label": [0, 1] * 10, "prediction": [0, 1, 1, 1] * 5})
    text = str(hm.compare(files={"old": rows, "new": rows.assign(prediction=rows.label)}))
    assert "old (column 'prediction')" in text
