"""Qwen Code as the host. Its chat file has every model call, also those that it tries again."""

from collections.abc import Mapping
from glob import escape
from typing import Any

from turnkeep.adapters.hosts.acp.dialect import Dialect, split
from turnkeep.adapters.hosts.acp.driver import AcpDriver
from turnkeep.adapters.hosts.acp.failures import Fault
from turnkeep.adapters.hosts.tokens import count
from turnkeep.core.ports.host import RunHost


class _Qwen(Dialect):
    sign_in = "Start `qwen` and sign in with /auth, or set a valid API key."
    settings = (".qwen",)
    records_every_call = True

    def read_records(self, session: str) -> None:
        patterns = [f"projects/*/chats/{escape(session)}.jsonl"]
        for record in self._new_records(patterns, b"qwen-code.api_", b"chat_compression"):
            match record:
                case {"subtype": "chat_compression"}:
                    self.compacted = True
                case {"systemPayload": {"uiEvent": dict(event)}}:
                    self._take(str(record.get("uuid")), event)

    def _take(self, key: str, event: Mapping[str, object]) -> None:
        match event:
            case {"event.name": "qwen-code.api_response"}:
                prompt = count(event, "input_token_count")
                cached = count(event, "cached_content_token_count")
                rest = count(event, "total_token_count") - prompt  # With the model's thoughts.
                output = max(rest, count(event, "output_token_count"))
                self._count(key, split(prompt, cached, output))
            case {"event.name": "qwen-code.api_error", "error_message": str(message)}:
                self.faults.append(Fault(message, count(event, "status_code") or None))

    def mode_instead_of(self, mode: str) -> str | None:
        """In `auto`, which is its default, a model decides what may run."""
        return "default" if mode == "auto" and not self.memo["mode_chosen"] else None


class QwenHost(AcpDriver):
    name = "qwen"
    command = "qwen --acp"
    package = "@qwen-code/qwen-code"
    tested_version = "0.24.4"
    reports_usd = False
    has_model_option = True
    dialect = _Qwen

    def _memo(self, run: RunHost) -> Mapping[str, Any]:
        variable = "QWEN_RUNTIME_DIR" if self._environment.get("QWEN_RUNTIME_DIR") else "QWEN_HOME"
        return {
            **super()._memo(run),
            "folder": self._own_folder(variable, run.root),
            "mode_chosen": self._chosen("--approval-mode"),
        }

    def _own_variables(self, root: str) -> Mapping[str, str]:
        """Or it may ask the model before it has heard of the tool that takes the report."""
        return {"QWEN_CODE_LEGACY_MCP_BLOCKING": "1"}
