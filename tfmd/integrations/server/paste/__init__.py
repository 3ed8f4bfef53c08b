"""The page where one pastes a text."""
