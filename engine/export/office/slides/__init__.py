"""PowerPoint: the tree and its figures as objects that can be edited."""
