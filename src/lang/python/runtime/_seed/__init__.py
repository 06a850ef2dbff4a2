"""What `seed` puts on the path of the subject's interpreter. It needs only the standard library."""
