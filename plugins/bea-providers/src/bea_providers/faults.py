"""Reading a provider's error, in whatever shape it comes, and saying what kind of fault it is."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from bea.llm import Fault, ModelError
from bea_providers.profiles import Account

_MAX_WORDS_CHARACTERS = 400
_MAX_READ_CHARACTERS = 20_000
_DAILY_QUOTA_SECONDS = 1800.0

# Providers agree on no codes, so these go by the words. They are matched in lower case.
_MISTAKE = re.compile(
    r"tool_use_failed|output_parse_failed|malformed_function_call|(error parsing|failed to parse) tool call"
)
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceeds? (the )?(model's )?context|maximum context length|reduce the length"
    r"|input token count.{0,40}exceeds|prompt is too long|than the context length|available context size"
    r"|context (the )?overflow|request too large|request_too_large|maximum prompt length"
)
_NO_TOOLS = re.compile(
    r"(not|n't|cannot) support (tool|function)|support tool use|tools param requires|enable-auto-tool-choice"
    r"|\b(tools?|functions?)\W{0,3}( use| calls?| calling| param\w*)?( is| are)? (not (supported|enabled)|unsupported)"
    r"|(unsupported|unknown|unrecognized|unexpected)[a-z ]{0,30}:? \W{0,3}tools\b(?![\[.]\w)"
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|insufficient (credits|balance)")
_BAD_KEY = re.compile(r"api[ _]key[ _](not valid|invalid|expired)|invalid[ _]api[ _]key|valid api key")
_NAMED_CONTEXT = re.compile(
    r"(?:maximum (?:context|prompt) length is|tokens > |tokens allowed|available context size|\"n_ctx\":"
    r"|context length of only|exceed context limit: \d+ \+ \d+ >)[ (]*(\d[\d,]{2,9})"
)
_NAMED_ALLOWANCE = re.compile(r"tokens per min(?:ute)? \(i?tpm\): limit (\d+)")
_MODEL_GONE = re.compile(
    r"model_not_found|model_decommissioned|\"message\": \"model: |is not a valid model id|no endpoints found for"
    r"|model.{0,80}(has been (deprecated|decommissioned|retired)|is no longer available|is not found for api version)"
)
_NAMED_WAIT = re.compile(r"(?:\"retrydelay\": \"|(?:try again|retry) in )(?:(\d+)h)?(?:(\d+)m(?!s))?([\d.]+)(m?s)")
_PARTLY_MASKED = re.compile(r"\S*\*{3,}\S*")

# An error inside a stream has no HTTP status of its own.
_STATUS_OF_KIND = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}


class ProviderError(Exception):
    """What a provider answered instead of a reply. It may hold the key, so it is only shown `classified`."""

    def __init__(self, body: Any, status: int = 0, headers: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._error = _innermost(body)
        self._headers = headers or {}
        self.status = status or _status_within(self._error)
        told = {name: value for name, value in self._error.items() if name != "failed_generation"}
        self.text = json.dumps(told, ensure_ascii=False)[:_MAX_READ_CHARACTERS].lower()

    @property
    def fault(self) -> Fault:
        if _MISTAKE.search(self.text):
            return "mistake"
        if _NO_TOOLS.search(self.text):
            return "no_tools"
        if self.status == 413 or _OVERFLOW.search(self.text):
            return "overflow"
        if self.status in (401, 402) or _NO_CREDIT.search(self.text) or _BAD_KEY.search(self.text):
            return "key"
        if self.status == 403 and re.search(r"\bkey\b", self.text):  # other 403s are about the text or the model
            return "key"
        if self.status == 429:
            return "rate_limit"
        return "refused" if 300 <= self.status < 500 and self.status not in (408, 409, 498) else "outage"

    @property
    def model_gone(self) -> bool:
        """A 404 alone does not show it: that is also the answer to a wrong address."""
        return self.fault == "refused" and bool(_MODEL_GONE.search(self.text))

    def classified(self, account: Account) -> ModelError:
        """Return it as an error that the pool can act on and the owner may see."""
        fault = self.fault
        words = _without_key(self._words(), account.key)
        if fault == "key":
            words = _PARTLY_MASKED.sub("[key]", words)
        message = " ".join(words.split())[:_MAX_WORDS_CHARACTERS].rstrip(".") or "It gave no reason"
        if self.status:
            message += f" (HTTP {self.status})"
        context = _NAMED_CONTEXT.search(self.text) if fault == "overflow" else None
        allowance = _NAMED_ALLOWANCE.search(self.text)
        return ModelError(
            fault,
            f"{message}. {self._cure(account)}".rstrip(),
            retry_after=self._seconds_to_wait() if fault in ("rate_limit", "outage") else None,
            context_tokens=int(context[1].replace(",", "")) if context else None,
            tokens_per_minute=int(allowance[1]) if allowance else None,
            model_gone=self.model_gone,
        )

    def _cure(self, account: Account) -> str:
        if self.fault == "key":
            lacks_credit = self.status == 402 or _NO_CREDIT.search(self.text)
            return "Add credit to the account." if lacks_credit else f"Check {account.key_variable}."
        if self.model_gone:
            return "Check the model's name, or choose another with `bea setup`."
        if self.status in (404, 405) or 300 <= self.status < 400:
            return f"Check the model's name and {account.name}_base_url."
        return ""

    def _words(self) -> str:
        words = str(self._error.get("message") or self._error.get("detail") or self._error.get("code") or "")
        if words.lstrip().startswith("<"):
            return "It answered with a web page"
        metadata = self._error.get("metadata")
        if isinstance(metadata, dict) and metadata.get("raw"):  # OpenRouter keeps the cause here
            words += f": {metadata['raw']}"
        return words

    def _seconds_to_wait(self) -> float | None:
        after = self._headers.get("retry-after", "")
        with suppress(ValueError):
            return max(0.0, float(self._headers.get("retry-after-ms", "")) / 1000)
        with suppress(ValueError):
            return max(0.0, float(after))
        with suppress(ValueError):
            return max(0.0, parsedate_to_datetime(after).timestamp() - time.time())
        if "perday" in self.text:  # Google names a wait of seconds even when the day's quota is gone
            return _DAILY_QUOTA_SECONDS
        if named := _NAMED_WAIT.search(self.text):
            hours, minutes, rest, unit = named.groups("0")
            with suppress(ValueError):
                return int(hours) * 3600 + int(minutes) * 60 + float(rest) / (1000 if unit == "ms" else 1)
        return None


def _without_key(text: str, key: str) -> str:
    if not key:
        return text
    if len(key) >= 8:
        return text.replace(key, "[key]")
    return re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", text)  # a stand-in such as "x" is in other words too


def _innermost(body: Any) -> dict[str, Any]:
    """Errors come as an object, an array of them or a string, perhaps under `error`."""
    while True:
        if isinstance(body, list) and body:
            body = body[0]
        elif isinstance(body, dict) and body.get("error") not in (None, True, False, ""):
            body = body["error"]
        else:
            return body if isinstance(body, dict) else {"message": str(body or "")}


def _status_within(error: Mapping[str, Any]) -> int:
    for name in ("status_code", "code", "type"):
        value = error.get(name)
        if isinstance(value, int) and 300 <= value < 600:
            return value
        if isinstance(value, str) and value in _STATUS_OF_KIND:
            return _STATUS_OF_KIND[value]
    return 0
