"""The HTML report: what it says, its page, style and scripts."""
