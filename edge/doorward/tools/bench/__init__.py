"""Latency, memory and CPU on this device, with nothing but the edge install."""
