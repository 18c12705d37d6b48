"""What one job does. These modules import nothing heavy, as every worker loads them."""
