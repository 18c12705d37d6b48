"""The built-in detectors. Module `name` holds the function `name(analysis, **options)`."""
