"""Other people's files, kept beside the checkout. Tests that need them are left out where they are absent."""

from pathlib import Path

import pytest

REFERENCE = Path(__file__).parents[3] / "shared" / "reference"

needs_reference = pytest.mark.needs_reference
