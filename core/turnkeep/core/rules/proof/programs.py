"""The programs that a shell command evidently starts."""

import re
import shlex

_SEPARATORS = "();|&\n"
_BEFORE_A_PROGRAM = {
    *("!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done"),
    *("env", "exec", "time", "nohup"),
}
_BUILT_IN = {
    *(":", "[", "[[", "break", "command", "continue", "echo", "exit", "false", "for", "kill"),
    *("printf", "pwd", "read", "return", "set", "shift", "test", "trap", "true", "type"),
    *("ulimit", "umask", "unset", "wait"),
}
# After these, only running the command would show what a name means.
_UNFOLLOWED = {".", "source", "cd", "eval", "export", "case", "function", "alias", "()"}


def programs_of(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    try:
        words = list(lexer)
    except ValueError:
        return []
    programs: list[str] = []
    first = True
    for before, word in zip(["", *words], words, strict=False):
        if word == "()":
            return programs[:-1]
        if (first and word in _UNFOLLOWED) or word.startswith(("PATH=", "<<", "#")):
            break
        if word and not word.strip(_SEPARATORS):
            first = not before.endswith((">", "<")) and not word.endswith(")")
        elif first and word not in _BEFORE_A_PROGRAM and not re.match(r"\w+=", word):
            first = False
            if word not in _BUILT_IN and re.fullmatch(r"[\w./][\w./+-]*", word):
                programs.append(word)
    return list(dict.fromkeys(programs))
