"""A moderation endpoint in OpenAI's format, which Mistral's has too."""

import httpx

import bea
from bea_review.settings import ReviewSettings

_CURES = {
    401: "Check MODERATION_API_KEY.",
    403: "Check MODERATION_API_KEY.",
    404: "Check skills.review.moderation_url.",
    429: "It is at its rate limit.",
}


class Moderation:
    """Making one blocks, since it reads the certificates."""

    def __init__(self, settings: ReviewSettings) -> None:
        self._url = f"{settings.moderation_url.rstrip('/')}/moderations"
        self._model = settings.moderation_model
        self._key = settings.moderation_key
        self._client = httpx.AsyncClient(timeout=20)

    async def flags_for(self, text: str) -> list[str]:
        """The categories that it flags. Raises BeaError."""
        try:
            headers = {"Authorization": f"Bearer {self._key}"}
            response = await self._client.post(self._url, headers=headers, json={"model": self._model, "input": text})
            if not response.is_success:
                cure = _CURES.get(response.status_code, "Check skills.review.moderation_model, or try later.")
                raise bea.BeaError(f"The moderation endpoint answered {response.status_code}. {cure}")
            (result,) = response.json()["results"]
            flags = [str(category) for category, is_flagged in result["categories"].items() if is_flagged]
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise bea.BeaError(f"The moderation endpoint cannot be reached ({type(error).__name__}).") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise bea.BeaError("The moderation endpoint's answer cannot be read. Check its address and key.") from None
        return flags or (["no category given"] if result.get("flagged") else [])

    async def aclose(self) -> None:
        await self._client.aclose()
