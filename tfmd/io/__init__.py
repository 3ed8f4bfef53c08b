"""Files written whole, bytes to text, and progress."""
