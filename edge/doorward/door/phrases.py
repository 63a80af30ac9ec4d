"""All that the door says, apart from digits. Each key names a clip in devices/voice."""

PROMPT_SECONDS = 10.0
"""The longest that the speaker may take over a prompt."""

PHRASES = {
    "say": "Say:",
    "again": "Once more:",
    "closer": "Please come closer.",
    "light": "Please step into the light.",
    "still": "Please face the camera and hold still.",
    "uncover": "Please come closer, and show your face.",
    "alone": "One at a time, please.",
    "noisy": "It's noisy. Please speak up, close to the door.",
    "louder": "Please speak up.",
    "softer": "Please speak more softly.",
    "keypad": "Please enter your PIN or show your card.",
    "blink": "Please look at the camera and blink.",
    "wait": "Too many tries. Please wait a while.",
    "sorry": "Sorry, I can't let you in.",
    "welcome": "Welcome.",
}
