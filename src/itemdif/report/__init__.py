"""Tables, figures and pages. They draw and format, and compute no statistics."""
