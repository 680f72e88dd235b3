"""Has the three engines that evaluate checked rules."""
