"""Reproductions of papers. Each folder is a plug-in, which the library finds by name and never imports."""
