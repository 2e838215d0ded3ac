"""Plain data: typed views of Kubernetes objects, the snapshot that holds them, and what is found."""
