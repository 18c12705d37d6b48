"""The fairness review of one response file: the evidence of each method, and a verdict for each item."""
