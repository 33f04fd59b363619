"""The audit's checks. Each reads an inventory and returns findings."""
