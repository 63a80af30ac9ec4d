"""The web console. It runs in a process of its own, at the lowest priority, and only ever asks the daemon."""
