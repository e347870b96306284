"""What changed in the tree, and whose change it is."""
