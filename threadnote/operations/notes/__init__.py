"""Writing notes, and the records kept with each: links, conflicts, projects and usage."""
