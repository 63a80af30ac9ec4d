"""The door as a Home Assistant device, over MQTT discovery."""
