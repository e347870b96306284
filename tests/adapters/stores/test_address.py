import pytest

from turnkeep.adapters.stores.address import without_password


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("sqlite", "sqlite"),
        ("postgresql://db:5432/name", "postgresql://db:5432/name"),
        ("postgresql:///name?host=/run/db", "postgresql:///name?host=/run/db"),
        ("postgresql://me:secret@[::1]:5432/name", "postgresql://me@[::1]:5432/name"),
        ("postgres://me:se%40cret@a:1,b:2/name", "postgres://me@a:1,b:2/name"),
        ("postgresql://me:se@c/r:et@db/name", "postgresql://me@db/name"),
        ("postgresql://me:se?cr=et@db/name", "postgresql://me@db/name"),
        ("postgresql://db/name?password=se@cr&et", "postgresql://db/name"),
        ("postgresql://db:1/name?user=me@there", "postgresql://db:1/name?user=me@there"),
        ("postgresql://db?pass%77ord=secret&port=1&sslpassword=secret", "postgresql://db?port=1"),
    ],
)
def test_a_url_keeps_all_but_its_password(url, shown):
    assert without_password(url) == shown
