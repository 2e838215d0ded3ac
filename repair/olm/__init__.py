"""What several families of checks know about OLM."""
