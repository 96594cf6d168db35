"""Her voice and her ears. These names are all that another package may import."""

from bea_voice.hooks import Delivery, Room, Sound, SpeechEngine, VoiceService

__all__ = ["Delivery", "Room", "Sound", "SpeechEngine", "VoiceService"]
