"""From the files that people save to tables, and from a table to checked responses."""
