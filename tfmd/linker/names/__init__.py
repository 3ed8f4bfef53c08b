"""Which names in a whole document are one person's or thing's."""
