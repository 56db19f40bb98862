"""Programs that run on the peer's side, each in a process of its own."""
