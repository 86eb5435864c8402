"""One exception for each exit status of the command line."""


class Error(Exception):
    """`cause` is the same for every error of one cause, such as the label of a rule. It may be empty."""

    cause: str = ""


class BadInput(Error, ValueError):
    """Wrong usage, a file that cannot be read or written, or a campaign that compared nothing."""


class InvalidGraph(Error):
    """The graph meets an ERROR_IF of the specification."""


class Unpredictable(Error):
    """The graph and its inputs fail a REQUIRE or a level limit, so any result is allowed."""


class Unsupported(Error):
    """Legal, but not supported here. A function under test raises it to refuse a graph."""


class BadStream(Error):
    """A command stream that no NPU could run."""


_BY_VERDICT: dict[str, type[Error]] = {
    "bad_input": BadInput,
    "invalid": InvalidGraph,
    "unpredictable": Unpredictable,
    "unsupported": Unsupported,
    "bad_stream": BadStream,
}


def text_of(text: str | bytes) -> str:
    """Names from a file need not be UTF-8."""
    return text if isinstance(text, str) else text.decode(errors="backslashreplace")


def error_of(verdict: str, message: str | bytes, cause: str | bytes = "") -> Error:
    error = _BY_VERDICT.get(verdict, Error)(text_of(message))
    error.cause = text_of(cause)
    return error
