"""From detectors' raw rows to the summary tables."""
