"""From detectors' raw rows to rates, estimates and failures."""
