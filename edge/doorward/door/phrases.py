"""All that the door says, apart from digits. Each key names a clip in devices/voice."""

PROMPT_SECONDS = 10.0
"""The longest that the speaker may take over a prompt."""

PHRASES = {
    "say": "Please say:",
    "more": "Thank you. Now say:",
    "again": "Please try again. Say:",
    "closer": "Please come closer.",
    "light": "Please step into the light.",
    "still": "Please face the camera and hold still.",
    "wait": "Too many tries. Please wait a while.",
    "sorry": "Sorry, I can't let you in.",
    "welcome": "Welcome.",
}
