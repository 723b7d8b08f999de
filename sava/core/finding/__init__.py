"""From words to channels: `meaning` reads the catalogue, `request` reads the words, and `choice` joins the two."""
