import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.core.rules.secrets import Masker, masked, secret_values

VALUE = "made-up-7f3a9c1e5b2d8f40"
ENVIRONMENT = {"SERVICE_API_KEY": VALUE, "PASSPHRASE": 'two "made up"\nlines 计划'}
FILLER = "Made0Up1" * 8
# Joined here, so that no scanner takes this file for a leak.
TOKENS = [
    beginning + FILLER[:length]
    for beginning, length in [
        ("sk-ant-api03-", 64),
        ("sk-", 48),
        ("ghp_", 36),
        ("github_pat_", 64),
        ("glpat-", 20),
        ("xoxb-1-", 24),
        ("AIza", 35),
        ("sk_live_", 24),
        ("npm_", 36),
        ("hf_", 34),
        (f"eyJ{FILLER}.eyJ{FILLER}.", 43),
    ]
] + ["AKIA" + FILLER[:16].upper()]
HEADER, FOOTER = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
KEY = f"{HEADER}\n{FILLER}\n{FILLER}\nMade0Up=\n{FOOTER}\n"


def streamed(pieces):
    masker = Masker(secret_values(ENVIRONMENT))
    return b"".join(map(masker.feed, pieces)) + masker.rest()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GH_TOKEN", VALUE),
        ("PGPASSWORD", "correcthorse"),
        ("MYSQL_PWD", VALUE),
        ("npm_config__authToken", VALUE),
        ("SIGNING_KEY", VALUE),
        ("AWS_SECRET_ACCESS_KEY", "/" + FILLER[:39]),
        ("CHAT_WEBHOOK_URL", f"https://chat.example/{VALUE}"),
    ],
)
def test_the_value_of_a_secret_variable_is_masked(name, value):
    assert masked(f"with {value}.", {name: value}) == "with [masked]."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SSH_AUTH_SOCK", "/tmp/ssh-XXXX1/agent.12"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/me/key.json"),
        ("PWD", "/home/me/project"),
        ("GIT_AUTHOR_NAME", "Some Body"),
        ("GIT_CONFIG_KEY_0", "url.https://example.org/.insteadOf"),
        ("TOKEN_URL", "https://example.org/token"),
        ("TOKENIZERS_CACHE", "models-2024"),
        ("SORT_KEY", "created_at"),
        ("MAX_TOKENS", "10000000"),
        ("API_KEY", "test"),
        ("API_KEY", ""),
        ("API_KEY", "xxxxxxxxxxxx"),
        ("POSTGRES_PASSWORD", "postgres"),
    ],
)
def test_a_setting_or_a_trivial_value_is_left(name, value):
    assert masked(f"with {value}.", {name: value}) == f"with {value}."


@pytest.mark.parametrize("token", TOKENS)
def test_a_well_known_token_is_masked_even_in_colour(token):
    assert masked(f"\x1b[31m{token}\x1b[0m", {}) == "\x1b[31m[masked]\x1b[0m"


def test_only_the_password_of_a_url_and_the_value_of_a_header_are_masked():
    url = f"postgres://me:{VALUE}@db/x"
    assert masked("redis://:p@ss@db:1/0", {}) == "redis://:[masked]@db:1/0"
    assert masked(f"Authorization: Bearer {VALUE}", {}) == "Authorization: Bearer [masked]"
    assert masked(f"{url} {VALUE}", {"DB": url}) == "postgres://me:[masked]@db/x [masked]"


def test_a_private_key_is_masked_and_json_stays_json():
    hidden = f"{HEADER}\n[masked]\n[masked]\n[masked]\n{FOOTER}\n{FILLER}"
    assert masked(KEY + FILLER, {}) == hidden
    document = json.dumps([KEY + FILLER, ENVIRONMENT["PASSPHRASE"]], ensure_ascii=False)
    assert json.loads(masked(document, ENVIRONMENT)) == [hidden, "[masked]"]


@pytest.mark.parametrize(
    "text",
    [
        "tokens: 12345678\nkey=0.93\n",
        f"task-{'0a' * 16} risk-admin-report-for-the-whole-year",
        'http://localhost:8080/@me ssh://git@example.org:22/x ["http://a:1","me@example.org"]',
        f"commit {'0a' * 20} 计划 npm_config_cache",
        f"grep: {HEADER}\n3 passed\n",
    ],
)
def test_ordinary_output_is_left(text):
    assert masked(text, ENVIRONMENT) == text


@given(
    st.lists(
        st.sampled_from([*TOKENS, *ENVIRONMENT.values(), KEY, "a://b:c@d", "made", "x" * 9000])
    ),
    st.sampled_from([" ", "\n", "...", '","']),
    st.integers(5, 300),
)
def test_how_output_is_split_changes_nothing(parts, separator, size):
    text = separator.join(parts)
    data = text.encode()
    pieces = [data[start : start + size] for start in range(0, len(data), size)]
    assert streamed(pieces).decode() == masked(text, ENVIRONMENT)


def test_a_secret_that_comes_a_byte_at_a_time_is_masked():
    text = " ".join([*ENVIRONMENT.values(), KEY, *TOKENS])
    assert streamed(bytes([byte]) for byte in text.encode()).decode() == masked(text, ENVIRONMENT)


def test_output_that_is_cut_off_within_a_secret_does_not_show_its_start():
    assert streamed([f"with {VALUE[:-3]}".encode()]) == b"with [masked]"


def test_lines_and_dots_are_shown_at_once_and_an_endless_word_is_not_held():
    masker = Masker(secret_values(ENVIRONMENT))
    for piece in (b"a line\n", HEADER.encode() + b"\n", b"50%\r", b"test_a.py ", b"..", b"."):
        assert masker.feed(piece) == piece
    assert sum(len(masker.feed(b"x-" * 25_000)) for _ in range(20)) > 990_000
