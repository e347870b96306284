"""A database's URL, as it may be shown."""

import re
from urllib.parse import unquote

SECRET_OPTIONS = {"password", "sslpassword", "oauth_client_secret"}
# As libpq reads it, the user's part ends at the first `@`, so it may hold a `?`.
_URL = re.compile(r"(.*?://)((?:[^@/]*@)?.*?)(?:\?([\w%]+=.*))?", re.DOTALL)


def without_password(url: str) -> str:
    """Drops the whole password even where it holds an `@` or a `/` that should be escaped."""
    if not (parts := _URL.fullmatch(url)):
        return url
    scheme, address, query = parts.groups(default="")
    credentials, at, place = address.rpartition("@")
    options = "&".join(
        option
        for option in query.split("&")
        if "=" in option and unquote(option.partition("=")[0]).lower() not in SECRET_OPTIONS
    )
    return scheme + re.split("[:?]", credentials)[0] + at + place + (options and f"?{options}")
