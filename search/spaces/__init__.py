"""Has a class for each space that can be searched. Nothing else knows which one it has."""
