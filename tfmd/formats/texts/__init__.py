"""Text without annotations: plain, or within HTML or XML."""
