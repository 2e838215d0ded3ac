"""What OLM would do if a CatalogSource served another catalog."""
