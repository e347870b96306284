"""The life of a turn: decide, reserve, capture, work, check, write back, debit, receipt."""
