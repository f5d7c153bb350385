"""Refusals: the errors that a caller is meant to see."""

from enum import StrEnum


class Code(StrEnum):
    UNAUTHENTICATED = "UNAUTHENTICATED"
    NOT_FOUND = "NOT_FOUND"
    PERMISSION_DENIED = "PERMISSION_DENIED"
    INVALID_ARGUMENT = "INVALID_ARGUMENT"
    ALREADY_EXISTS = "ALREADY_EXISTS"
    FAILED_PRECONDITION = "FAILED_PRECONDITION"
    INSUFFICIENT_TOKENS = "INSUFFICIENT_TOKENS"
    RATE_LIMITED = "RATE_LIMITED"
    UNAVAILABLE = "UNAVAILABLE"
    INTERNAL = "INTERNAL"


class Refusal(Exception):
    """Its message tells a person or a model what to do next."""

    def __init__(self, code: Code, message: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        # graphql-core copies this attribute into the error that it reports.
        self.extensions: dict[str, object] = {"code": code.value, **details}


class StartupError(Exception):
    """Why the server or a maintenance command cannot run, in one line for the operator."""


def unauthenticated(message: str = "") -> Refusal:
    return Refusal(
        Code.UNAUTHENTICATED,
        message or "No valid credential. Send `Authorization: Bearer <API key or sign-in token>`.",
    )


def not_found(what: str) -> Refusal:
    """The one reply for both missing and hidden targets, so that a probe learns nothing."""
    return Refusal(Code.NOT_FOUND, f"{what} was not found, or you have no access to it.")


def denied(message: str) -> Refusal:
    return Refusal(Code.PERMISSION_DENIED, message)


def paused() -> Refusal:
    return Refusal(
        Code.PERMISSION_DENIED,
        "You are paused: you, or an agent above you, are not approved. "
        "Your owner can resume you with setAgentApproval.",
        paused=True,
    )


def credential_ended() -> Refusal:
    return unauthenticated("The credential has expired or was revoked.")


def invalid(message: str) -> Refusal:
    return Refusal(Code.INVALID_ARGUMENT, message)


def taken(message: str) -> Refusal:
    return Refusal(Code.ALREADY_EXISTS, message)


def wrong_state(message: str) -> Refusal:
    return Refusal(Code.FAILED_PRECONDITION, message)


def rate_limited(what: str, seconds: int) -> Refusal:
    return Refusal(
        Code.RATE_LIMITED, f"Too many {what}. Try again in {seconds} s.", retryAfterSeconds=seconds
    )
