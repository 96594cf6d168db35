"""Push-to-talk over HTTP, for the dashboard and for a Stream Deck."""

from bea_voice.listening.talk_button import TalkButton
from bea_voice.settings import Settings
from bea_web import Request, Route


def routes(settings: Settings, button: TalkButton) -> list[Route]:
    async def listening(request: Request) -> dict[str, str | bool]:
        return {"when": settings.listen_when, "pressed": button.is_down}

    async def press(request: Request) -> dict[str, str | bool]:
        button.hold(True)
        return await listening(request)

    async def release(request: Request) -> dict[str, str | bool]:
        button.hold(False)
        return {"when": settings.listen_when, "pressed": False}

    return [
        Route("/voice/listening", listening),
        Route("/voice/press", press, method="POST"),
        Route("/voice/release", release, method="POST"),
    ]
