class PaddockError(Exception):
    """A request failed. A call that was denied or refused is a result, and no error.

    `code` is one of the protocol's, such as NOT_FOUND, or one of the client's in docs/python.md.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"


def closed() -> PaddockError:
    return PaddockError("ENGINE_CLOSED", "this Paddock has been closed")


def forked() -> PaddockError:
    return PaddockError("WRONG_CONTEXT", "this Paddock was in use before the process forked; "
                                         "make a new one in each worker")
