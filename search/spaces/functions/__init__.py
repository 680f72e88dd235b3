"""Chooses flags, passes and inlining for each function, which a plugin of GCC's applies."""
