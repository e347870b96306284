"""The loop that performs a program's effects through ports, and its variants.

`live.Interpreter` does what each effect says: it is `loop`, with the transactions of `ledger` and a
method for every other effect. `dry.DryRun` reads the real world and changes nothing.
`recording.Recorder` lists the effects, and `recording.Crasher` dies at one of them.
"""
