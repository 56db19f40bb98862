"""A small English-German grammar that writes both sides of a sentence at once."""
