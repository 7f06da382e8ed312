"""The playground. `playground/` at the repository's root has the source of `static/`."""
