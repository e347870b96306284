"""A goal, its revisions and its todos, and what people do to them."""
