"""The goal file's signature, which tells whether it still says what was approved."""

from turnkeep.core.base.documents import signature
from turnkeep.core.model.goal import Proposal
from turnkeep.core.model.record import converter


def signature_of(proposal: Proposal) -> str:
    return signature(converter.unstructure(proposal))
