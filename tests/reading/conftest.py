import pandas as pd
import pytest

import itemdif


@pytest.fixture
def frame():
    """300 people of the example file, in three groups, with twelve items."""
    return pd.read_csv(itemdif.example_path()).iloc[::5, :14].reset_index(drop=True)
