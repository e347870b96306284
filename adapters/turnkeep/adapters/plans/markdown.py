"""Any Markdown checklist."""

from turnkeep.adapters.plans.outline import Outline, checklist
from turnkeep.core.model.plans import Plan


def read(outline: Outline) -> Plan:
    pairs, warnings = checklist(outline)
    items = tuple(item for _, item in pairs)
    return Plan(
        "markdown", items, outline.title, warnings=tuple(warnings), left_out=outline.left_out
    )
