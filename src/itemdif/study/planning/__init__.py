"""From checked settings to cells, keys and jobs."""
