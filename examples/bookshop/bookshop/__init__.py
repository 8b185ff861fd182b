"""A bookshop with faults left in on purpose."""
