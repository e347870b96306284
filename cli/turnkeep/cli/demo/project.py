"""The demo's project, whose exporter is not written, and the plan and tests that it is given."""

OBJECTIVE = "Reports can be exported as CSV."
PLAN = """\
stop = ["Do not publish or deploy."]

[[outcome]]
id = "export"
title = "The export is valid CSV"
requirements = ["The header row comes first.", "Fields with commas or quotes are quoted."]
check = "pytest"

[[outcome]]
id = "batched"
title = "A large export makes few writes"
requirements = ["Exporting 1,000 rows takes at most 10 writes."]
check = "python -m tests.count_writes"
metric = { name = "writes", direction = "lower", target = 10 }

[[todo]]
id = "header"
title = "Write the header row"
outcome = "export"
check = "pytest -k header"

[[todo]]
id = "quoting"
title = "Quote fields that hold commas"
outcome = "export"
check = "pytest -k quoting"
after = ["header"]

[[todo]]
id = "manual"
title = "Describe the export in the manual"
after = ["quoting"]
"""

EXPORTER = """\
def export(rows, out):
    raise NotImplementedError
"""

TESTS = """\
import io

from report import export


def exported(rows):
    out = io.StringIO()
    export(rows, out)
    return out.getvalue().splitlines()


def test_header():
    assert exported([{"item": "tea", "price": 3}]) == ["item,price", "tea,3"]


def test_quoting():
    assert exported([{"item": "tea, green"}])[1] == '"tea, green"'
"""

COUNT_WRITES = """\
from unittest.mock import Mock

from report import export

out = Mock()
export([{"item": number} for number in range(1000)], out)
print("writes:", out.write.call_count)
"""

FILES = {"report.py": EXPORTER, "tests/__init__.py": ""}
NEW_TESTS = {"tests/test_export.py": TESTS, "tests/count_writes.py": COUNT_WRITES}
