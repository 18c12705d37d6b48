"""itemdif's own test of DIF, and the sizes that go with it. docs/our-methods.md derives them in this order:

efficient_scores, exact_tails, purification, blocks, averaged_link, link, alpha_shares, and then shapes and gaps.
"""
