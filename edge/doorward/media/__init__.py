"""Reading users' files, and the types that carry pictures and sound."""
