"""Coming through what breaks half-way: a kill, a full disk, a failed request. docs/faults.md has the promises."""
