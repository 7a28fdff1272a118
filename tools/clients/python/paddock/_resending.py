"""What may be sent again when a server has died before its reply.

The first may have been carried out, so a second must do no harm and give a true answer. That
rules out what would happen twice (appends, forks, grants), what would then fail (a creation, a
deletion), and what could undo another process's later word (a switch, an unlock). A method that is
not named here is never sent again.
"""

from ._server import Message

_READS = {
    "approvals/get", "approvals/list", "audit/calls", "audit/replay", "audit/verify", "files/list",
    "files/read", "files/stat", "grants/list", "preset/list", "session/events", "session/get",
    "session/list", "tools/list", "version", "workspace/changes", "engine/metrics", "engine/ps",
    "engine/stats", "policy/explain", "policy/why", "session/usage", "credentials/list",
    "audit/feed",
}
_ENDED_WITH_THE_SERVER = {"session/subscribe", "session/unsubscribe", "tools/register"}
_SAME_WHEN_REPEATED = {
    "audit/checkpoint", "audit/compact", "session/lock", "session/turn", "tools/cancel",
}
CALLS = {"tools/call", "tools/prepare"}  # They run at most once for their call id.
_SAFE = _READS | _ENDED_WITH_THE_SERVER | _SAME_WHEN_REPEATED | CALLS


def params_to_resend(method: str, params: Message) -> Message | None:
    if method == "session/context":
        return {**params, "force": True}  # The lost reply may have had the only copy of the text.
    if method == "workspace/restore" and params.get("dry_run"):
        return params
    if method in _SAFE or (method == "files/write" and not params.get("append")):
        return params
    return None
