"""pytest suites that hold your own service to what threadnote expects of one.

Our live services pass these same tests. Inherit from a suite, and give it the service as a fixture:

    class TestMyFiles(FilesContract):
        @pytest.fixture
        def files(self):
            return MyFiles()
"""

import pytest

# So that a failed assertion shows its values, as it would in your own tests.
pytest.register_assert_rewrite(
    *(
        f"{__name__}.{it}"
        for it in ("command", "file_lock", "files", "http", "ids", "store", "time")
    )
)

from threadnote.testing.contracts.command import CommandContract  # noqa: E402
from threadnote.testing.contracts.file_lock import FileLockContract  # noqa: E402
from threadnote.testing.contracts.files import FilesContract  # noqa: E402
from threadnote.testing.contracts.http import HttpContract  # noqa: E402
from threadnote.testing.contracts.ids import IdsContract  # noqa: E402
from threadnote.testing.contracts.store import StoreContract  # noqa: E402
from threadnote.testing.contracts.time import TimeContract  # noqa: E402

__all__ = [
    "CommandContract",
    "FileLockContract",
    "FilesContract",
    "HttpContract",
    "IdsContract",
    "StoreContract",
    "TimeContract",
]
