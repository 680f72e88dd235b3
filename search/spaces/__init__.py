"""What can be searched. Each space is one class, and nothing else knows which it has."""
